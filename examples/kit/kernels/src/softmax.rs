//! The softmax of each row of a matrix.

use twinops_device::{In, Out, block, kernel, math, thread};

pub const THREADS: usize = 256;
/// The elements that a thread loads at once.
const BATCH: usize = 16;

/// # Safety
/// The grid must have a block of `THREADS` along x for each row, and no other dimension.
#[kernel(max_threads = THREADS as u32)]
pub unsafe fn softmax(x: In<f32>, columns: usize, out: Out<f32>) {
    let row = thread::block_idx_x() as usize * columns;
    let column = |batch: usize, nth: usize| {
        (batch * BATCH + nth) * THREADS + thread::thread_idx_x() as usize
    };
    let load = |batch| -> [f32; BATCH] {
        let mut values = [f32::NEG_INFINITY; BATCH];
        for nth in (0..BATCH).filter(|&nth| column(batch, nth) < columns) {
            values[nth] = x.get(row + column(batch, nth)).unwrap_or_default();
        }
        values
    };
    // The first batch, which is often the only one, stays in registers.
    let (first, others) = (load(0), 1..columns.div_ceil(BATCH * THREADS));
    let largest = |most: f32, values: [f32; BATCH]| values.into_iter().fold(most, f32::max);
    let most = others.clone().map(load).fold(largest(f32::NEG_INFINITY, first), largest);
    // SAFETY: every thread of the block is here.
    let most = unsafe { block::reduce(most, f32::max) };

    let weigh = |values: [f32; BATCH]| values.map(|value| math::exp(value - most));
    let added = |sum: f64, weights: [f32; BATCH]| sum + f64::from(weights.into_iter().sum::<f32>());
    let first = weigh(first);
    let sum = others.clone().map(load).map(weigh).fold(added(0.0, first), added);
    // SAFETY: as above.
    let sum = unsafe { block::reduce(sum, |a, b| a + b) } as f32;

    let store = |batch, weights: [f32; BATCH]| {
        for nth in (0..BATCH).filter(|&nth| column(batch, nth) < columns) {
            // SAFETY: no other thread has this row and column.
            unsafe { out.slot(row + column(batch, nth)).set(weights[nth] / sum) };
        }
    };
    store(0, first);
    others.for_each(|batch| store(batch, weigh(load(batch))));
}
