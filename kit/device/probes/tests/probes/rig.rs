//! Launching a probe, and reading what it wrote.

use bytemuck::{cast_slice, cast_slice_mut};
use std::sync::Arc;
use twinops_device::Grid;
use twinops_device::kernel::Kernel;
use twinops_probe_kernels::{Args, ROW};
use twinops_runtime::{Gpu, Result};

pub struct Outcome {
    pub words: Vec<u64>,
    pub rows: Vec<[u64; ROW as usize]>,
}

impl Outcome {
    /// Asserts that each thread's row starts with `expected(thread)`.
    #[track_caller]
    pub fn assert_rows<const N: usize>(&self, expected: impl Fn(u64) -> [u64; N]) {
        for (thread, row) in (0..).zip(&self.rows) {
            assert_eq!(row[..N], expected(thread), "thread {thread}");
        }
    }
}

pub fn line(blocks: u32, threads: u32) -> Grid {
    Grid::new([blocks, 1, 1], [threads, 1, 1])
}

pub fn is_simulated(gpu: &Gpu) -> bool {
    gpu.name == "sim"
}

pub fn run(
    gpu: &Arc<Gpu>,
    kernel: &'static Kernel<Args>,
    grid: Grid,
    words: &[u64],
) -> Result<Outcome> {
    let threads: u32 = grid.blocks.iter().chain(&grid.threads).product();
    let (mut words, mut rows) = (words.to_vec(), vec![[0; ROW as usize]; threads as usize]);
    let input = gpu.buffer(size_of_val(&words[..]))?;
    let output = gpu.zeroed_buffer(size_of_val(&rows[..]))?;
    // SAFETY: the buffers have the sizes of the vectors, and each test gives what its probe needs.
    unsafe {
        gpu.upload(input.address(), cast_slice(&words))?;
        gpu.launch(kernel, grid, &Args { words: input.global(), rows: output.global() })?;
        gpu.download(cast_slice_mut(&mut words), input.address())?;
        gpu.download(cast_slice_mut(&mut rows), output.address())?;
    }
    Ok(Outcome { words, rows })
}
