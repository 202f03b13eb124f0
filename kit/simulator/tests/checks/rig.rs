//! A simulator with two buffers, which every kernel of these tests takes.

use std::path::Path;
use twinops_device::kernel::{Kernel, LaunchShape};
use twinops_device::{Global, Grid};
use twinops_simulator::{Config, Fault, FaultKind, Simulator};

pub const CONFIG: Config = Config {
    seed: 0,
    memory_bytes: 1 << 20,
    max_threads_per_block: 1024,
    shared_bytes_per_block: 64 << 10,
};

/// The threads of a block, and the words of each buffer and of shared memory.
pub const THREADS: u32 = 64;
pub const BYTES: usize = 4 * THREADS as usize;

/// The seeds under which a result must not depend on the order of threads.
pub const SEEDS: std::ops::Range<u64> = 0..20;

#[derive(Clone, Copy)]
pub struct Args {
    /// Word `i` starts as `i`.
    pub input: Global<u32>,
    /// Starts unwritten.
    pub output: Global<u32>,
}

pub struct Rig {
    pub simulator: Simulator,
    pub args: Args,
}

impl Rig {
    pub fn new(seed: u64) -> Self {
        let mut simulator = Simulator::new(Config { seed, ..CONFIG });
        let [input, output] = [(); 2].map(|()| Global::new(simulator.allocate(BYTES).unwrap()));
        let words: Vec<u32> = (0..THREADS).collect();
        simulator.write(input.address(), bytemuck::cast_slice(&words)).unwrap();
        Self { simulator, args: Args { input, output } }
    }

    pub fn run(&mut self, kernel: &Kernel<Args>, blocks: u32) -> Result<(), Fault> {
        let shape = LaunchShape { blocks, threads: THREADS, shared_bytes: BYTES as u32 };
        launch(&mut self.simulator, kernel, shape, &self.args)
    }

    pub fn read(&self, buffer: Global<u32>) -> Result<Vec<u32>, Fault> {
        let mut words = vec![0; THREADS as usize];
        self.simulator.read(buffer.address(), bytemuck::cast_slice_mut(&mut words))?;
        Ok(words)
    }
}

pub fn launch<A>(
    simulator: &mut Simulator,
    kernel: &Kernel<A>,
    shape: impl Into<Grid>,
    args: &A,
) -> Result<(), Fault> {
    // SAFETY: the types match, and these kernels do nothing wrong that the simulator cannot see.
    unsafe { simulator.launch(&kernel.entry, shape, std::ptr::from_ref(args).cast()) }
}

/// Asserts that one block of `kernel` leaves `expected(i)` in output word `i`, whatever the seed.
#[track_caller]
pub fn assert_output(kernel: &Kernel<Args>, expected: impl Fn(u32) -> u32) {
    let expected: Vec<u32> = (0..THREADS).map(expected).collect();
    for seed in SEEDS {
        let mut rig = Rig::new(seed);
        rig.run(kernel, 1).unwrap();
        assert_eq!(rig.read(rig.args.output).unwrap(), expected);
    }
}

/// Asserts that, whatever the seed, `kernel` gives a fault of `kind` whose text has each of
/// `phrases`, and which cites a source line that holds each of `code`.
#[track_caller]
pub fn assert_fault(
    kernel: &Kernel<Args>,
    blocks: u32,
    kind: FaultKind,
    phrases: &[&str],
    code: &[&str],
) {
    for seed in SEEDS {
        let fault = Rig::new(seed).run(kernel, blocks).unwrap_err();
        let text = fault.to_string();
        assert_eq!((fault.kind, fault.kernel), (kind, Some(kernel.entry.name)), "{text}");
        assert!(text.starts_with(&format!("{kind} in kernel {}: ", kernel.entry.name)), "{text}");
        for phrase in phrases {
            assert!(text.contains(phrase), "no {phrase:?} in: {text}");
        }
        let lines = cited_lines(&text);
        for code in code {
            assert!(lines.iter().any(|line| line.contains(code)), "no {code:?} in {lines:?}");
        }
    }
}

/// The source text at each `file:line:column` in `text`.
fn cited_lines(text: &str) -> Vec<String> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let cited = text.split(' ').filter_map(|word| {
        let [file, line, _column] = word.split(':').collect::<Vec<_>>().try_into().ok()?;
        let source = std::fs::read_to_string(workspace.join(file)).unwrap();
        Some(source.lines().nth(line.parse::<usize>().unwrap() - 1).unwrap().to_owned())
    });
    cited.collect()
}
