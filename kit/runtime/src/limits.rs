//! What a plan may know about a card.

use twinops_device::Grid;
use twinops_device::kernel::{Entry, LaunchShape};
use twinops_device::warp::WARP_SIZE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub compute_capability: (u32, u32),
    pub multiprocessors: usize,
    pub threads_per_block: usize,
    pub threads_per_multiprocessor: usize,
    pub shared_bytes_per_block: usize,
    pub shared_bytes_per_multiprocessor: usize,
    pub l2_bytes: usize,
    pub memory_bytes: usize,
    /// The most elements in one launch, and the most bytes between two elements of an operand.
    pub launch_reach: usize,
}

impl Limits {
    /// Kernels index in 31 bits, and the last block may count a little way past the end.
    pub const LAUNCH_REACH: usize = (1 << 31) - (1 << 24);

    /// The most cells of `size` bytes that a block's shared memory can hold.
    pub fn shared_cells(&self, size: usize) -> usize {
        self.shared_bytes_per_block / 16 * 16 / size
    }

    /// Whether work on this many bytes takes long enough to pay for one more launch.
    pub fn is_worth_another_launch(&self, bytes: usize) -> bool {
        bytes > self.l2_bytes / 16
    }

    /// Says why the card or the kernel would refuse this grid.
    pub fn check(&self, kernel: &Entry, grid: Grid) -> Result<(), String> {
        /// The shared memory in which a thread finds where to report a panic.
        const PANIC_BYTES: usize = 16;
        let Grid { blocks, threads, shared_bytes, .. } = grid;
        let fits = |dims: [u32; 3], most: [u32; 3]| {
            (0..3).all(|axis| (1..=most[axis]).contains(&dims[axis]))
        };
        let (most_threads, most_shared) =
            (self.block(kernel), self.shared_bytes_per_block - PANIC_BYTES);
        if !fits(blocks, [i32::MAX as u32, 65_535, 65_535]) {
            Err(format!(
                "a grid has 1 to 2^31 - 1 blocks along x, and 1 to 65535 along y and z, not {blocks:?}"
            ))
        } else if !fits(threads, [1024, 1024, 64])
            || threads.iter().product::<u32>() as usize > most_threads
        {
            Err(format!(
                "a block has 1 to {most_threads} threads here, and at most 64 along z, not {threads:?}"
            ))
        } else if shared_bytes as usize > most_shared {
            Err(format!(
                "a block has at most {most_shared} bytes of shared memory here, not {shared_bytes}"
            ))
        } else {
            Ok(())
        }
    }

    /// The threads in a full block of `kernel`.
    pub fn block(&self, kernel: &Entry) -> usize {
        self.threads_per_block.min(kernel.max_threads as usize)
    }

    /// A launch with a thread for each of `items`, or a few more.
    pub fn covering(&self, kernel: &Entry, items: usize, shared_bytes: usize) -> LaunchShape {
        let items = items.max(1);
        let threads = self.block(kernel).min(items.next_multiple_of(WARP_SIZE as usize));
        LaunchShape {
            blocks: items.div_ceil(threads) as u32,
            threads: threads as u32,
            shared_bytes: shared_bytes as u32,
        }
    }

    /// As [`covering`](Self::covering), but with no more blocks than can run at once, for a kernel
    /// whose threads loop.
    pub fn resident(&self, kernel: &Entry, items: usize, shared_bytes: usize) -> LaunchShape {
        /// What the driver keeps of a multiprocessor's shared memory for each block.
        const RESERVED_BYTES: usize = 1024;

        let full = self.covering(kernel, items.min(Self::LAUNCH_REACH), shared_bytes);
        let per_multiprocessor = (kernel.resident_blocks as usize)
            .min(self.threads_per_multiprocessor / self.block(kernel))
            .min(self.shared_bytes_per_multiprocessor / (shared_bytes + RESERVED_BYTES));
        let blocks = self.multiprocessors * per_multiprocessor.max(1);
        LaunchShape { blocks: full.blocks.min(blocks as u32), ..full }
    }
}

impl Limits {
    pub const H100: Self = Self {
        compute_capability: (9, 0),
        multiprocessors: 132,
        threads_per_block: 1024,
        threads_per_multiprocessor: 2048,
        shared_bytes_per_block: 227 << 10,
        shared_bytes_per_multiprocessor: 228 << 10,
        l2_bytes: 50 << 20,
        memory_bytes: 80 << 30,
        launch_reach: Self::LAUNCH_REACH,
    };

    /// A T4.
    pub const TURING: Self = Self {
        compute_capability: (7, 5),
        multiprocessors: 40,
        threads_per_multiprocessor: 1024,
        shared_bytes_per_block: 64 << 10,
        shared_bytes_per_multiprocessor: 64 << 10,
        l2_bytes: 4 << 20,
        memory_bytes: 16 << 30,
        ..Self::H100
    };
}
