//! The shape of a launch.

use crate::kernel::LaunchShape;

/// The blocks of a launch and the threads of each, along x, y and z. Threads are numbered with x
/// varying fastest, and each 32 in that order are a warp. The last warp of a block may be short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grid {
    /// At most 2^31 - 1 along x, and 65,535 along y and z.
    pub blocks: [u32; 3],
    /// At most 1,024 in all, and 64 along z.
    pub threads: [u32; 3],
    /// Dynamic shared memory for each block.
    pub shared_bytes: u32,
}

impl Grid {
    /// A thread for each of that many elements, in blocks of 256 along x. Past the limit on blocks,
    /// threads take several elements from [`Out::mine`](crate::Out::mine).
    pub fn over(elements: usize) -> Self {
        const THREADS: u32 = 256;
        let blocks = elements.div_ceil(THREADS as usize).clamp(1, i32::MAX as usize) as u32;
        Self::new([blocks, 1, 1], [THREADS, 1, 1])
    }

    /// A grid with no dynamic shared memory.
    pub fn new(blocks: [u32; 3], threads: [u32; 3]) -> Self {
        Self { blocks, threads, shared_bytes: 0 }
    }

    /// Sets the dynamic shared memory for each block.
    #[must_use]
    pub fn shared_bytes(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }
}

#[doc(hidden)]
impl From<LaunchShape> for Grid {
    fn from(LaunchShape { blocks, threads, shared_bytes }: LaunchShape) -> Self {
        Self { blocks: [blocks, 1, 1], threads: [threads, 1, 1], shared_bytes }
    }
}
