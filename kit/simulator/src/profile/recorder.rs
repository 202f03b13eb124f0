//! Keeps a block's accesses until its next barrier, and then charges them to their lines.

use super::requests::{self, Step};
use super::{ProfileRow, costs};
use twinops_device::host::Access;
use twinops_device::warp::WARP_SIZE;

/// The accesses of one launch.
#[derive(Default)]
pub struct Recorder {
    /// The first execution of each instruction, and the cost of all so far.
    instructions: Vec<(Access, ProfileRow)>,
    /// Each thread's accesses since the last barrier.
    traces: Vec<Vec<Step>>,
}

impl Recorder {
    // Out of line, so that the checks are as quick as ever without a profile.
    #[cold]
    pub fn record(&mut self, access: &Access, thread: u32) {
        // Generic code can make accesses of several types from one place.
        let identity = |a: &Access| (a.space, a.kind, a.bytes, a.alignment, a.site);
        let known =
            self.instructions.iter().position(|(first, _)| identity(first) == identity(access));
        let instruction = known.unwrap_or_else(|| {
            let (file, line) = (access.site.file(), access.site.line());
            self.instructions.push((*access, ProfileRow { file, line, ..ProfileRow::default() }));
            self.instructions.len() - 1
        });
        let thread = thread as usize;
        if self.traces.len() <= thread {
            self.traces.resize(thread + 1, Vec::new());
        }
        self.traces[thread].push(Step { instruction, address: access.address });
    }

    /// Called at each barrier, and between blocks.
    pub fn settle(&mut self) {
        for warp in self.traces.chunks(WARP_SIZE as usize) {
            requests::for_each(warp, self.instructions.len(), |instruction, lanes| {
                let (access, row) = &mut self.instructions[instruction];
                costs::charge(row, access, lanes);
            });
        }
        self.traces.iter_mut().for_each(Vec::clear);
    }

    /// A row for each instruction.
    pub fn finish(mut self, kernel: &'static str) -> impl Iterator<Item = ProfileRow> {
        self.settle();
        self.instructions.into_iter().map(move |(_, row)| ProfileRow { kernel, ..row })
    }
}
