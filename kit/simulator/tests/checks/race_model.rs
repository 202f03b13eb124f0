//! The race checker against the definition of a race, on random scripts of accesses.

use crate::rig::{CONFIG, launch};
use fastrand::Rng;
use twinops_device::host::AccessKind::{self, Atomic, Read, Write};
use twinops_device::kernel::LaunchShape;
use twinops_device::thread::{block_idx_x, sync_threads, thread_idx_x};
use twinops_device::{Global, kernels};
use twinops_simulator::{Config, FaultKind, Simulator};

const BLOCKS: u32 = 2;
const BARRIERS: u32 = 2;
const BUFFER_BYTES: usize = 512;
/// The accesses crowd around the middle, where two of the checker's pages meet.
const OFFSETS: std::ops::Range<u32> = 240..272;

#[derive(Clone, Copy, Debug)]
struct Step {
    block: u32,
    thread: u32,
    barriers_passed: u32,
    kind: AccessKind,
    offset: u32,
    bytes: u32,
}

impl Step {
    fn random(rng: &mut Rng) -> Self {
        let (kind, bytes) = match rng.u8(..6) {
            0 => (Write, 1 << rng.u32(..5)),
            1 => (Atomic, 4 << rng.u32(..2)),
            2 => (Read, 12),
            _ => (Read, 1 << rng.u32(..5)),
        };
        let alignment = if bytes == 12 { 1 } else { bytes };
        Self {
            // Most steps are in one block, or nearly every script would race across blocks.
            block: (rng.u8(..6) == 0).into(),
            thread: rng.u32(..3),
            barriers_passed: rng.u32(..=BARRIERS),
            kind,
            offset: rng.u32(OFFSETS) / alignment * alignment,
            bytes,
        }
    }

    fn races_with(&self, other: &Self) -> bool {
        let overlap =
            self.offset < other.offset + other.bytes && other.offset < self.offset + self.bytes;
        let conflict = self.kind == Write || self.kind != other.kind;
        let unordered = self.block != other.block
            || (self.thread != other.thread && self.barriers_passed == other.barriers_passed);
        overlap && conflict && unordered
    }

    unsafe fn perform(&self, buffer: Global<u8>) {
        let place = buffer.add(self.offset);
        match (self.kind, self.bytes) {
            (Read, 12) => _ = place.load_unaligned::<3>(),
            (Read, 16) => _ = place.cast::<[u32; 4]>().load(),
            (Read, bytes) => _ = place.load_sized(bytes),
            (Write, 16) => place.cast().store([0u32; 4]),
            (Write, bytes) => place.store_sized(bytes, 0),
            (Atomic, 4) => place.cast().atomic_add(1u32),
            (Atomic, _) => place.cast().atomic_add(1u64),
        }
    }
}

struct Script {
    buffer: Global<u8>,
    steps: [Step; 7],
}

unsafe fn play(script: &Script) {
    for barriers_passed in 0..=BARRIERS {
        let now = (block_idx_x(), thread_idx_x(), barriers_passed);
        for step in &script.steps {
            if (step.block, step.thread, step.barriers_passed) == now {
                step.perform(script.buffer);
            }
        }
        sync_threads();
    }
}

kernels! {
    Script, threads = 32, resident = 1;
    player = play;
}

#[test]
fn exactly_the_scripts_that_race_are_reported() {
    const SCRIPTS: u32 = 10_000;
    let mut rng = Rng::with_seed(1);
    let mut simulator = Simulator::new(Config { seed: 2, ..CONFIG });
    let buffer = Global::new(simulator.allocate(BUFFER_BYTES).unwrap());
    simulator.fill_zero(buffer.address(), BUFFER_BYTES).unwrap();
    let shape = LaunchShape { blocks: BLOCKS, threads: 32, shared_bytes: 0 };

    let mut racy_scripts = 0;
    for _ in 0..SCRIPTS {
        let steps = std::array::from_fn(|_| Step::random(&mut rng));
        let racy = steps.iter().any(|a: &Step| steps.iter().any(|b| a.races_with(b)));
        let fault = launch(&mut simulator, &player, shape, &Script { buffer, steps }).err();
        assert_eq!(fault.map(|fault| fault.kind), racy.then_some(FaultKind::Race), "{steps:#?}");
        racy_scripts += u32::from(racy);
    }
    assert!((SCRIPTS / 4..SCRIPTS * 3 / 4).contains(&racy_scripts), "{racy_scripts} scripts race");
}
