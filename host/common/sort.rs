//! Sorting 64-bit keys.

use crate::cpu::{in_pool, thread_count};
use crate::{DType, Result, Tensor};
use rayon::slice::ParallelSliceMut;
use std::ops::Range;
use twinops_device::kernel::LaunchShape;
use twinops_device::warp::WARP_SIZE;
use twinops_kernels::sort::{
    DIGIT_BITS, DIGITS, SHARED_BYTES, SortArgs, sort_count, sort_deal, sort_place,
};
use twinops_runtime::global;

pub(crate) const MOST_KEYS: usize = 1 << 31;
/// The keys that repay waking a thread, or a warp's counters.
const GRAIN: usize = 1 << 14;
const SHORTEST_PART: usize = 1 << 10;
const WARPS_PER_MULTIPROCESSOR: usize = 16;

/// `keys` are up to [`MOST_KEYS`] contiguous `u64`s. Any that agree in `bits` must be equal.
pub(crate) fn sorted(op: &'static str, mut keys: Tensor, bits: Range<u32>) -> Result<Tensor> {
    let (device, len) = (keys.device().clone(), keys.len());
    let Some(gpu) = device.gpu().filter(|_| len > 1) else {
        match keys.as_mut_slice::<u64>() {
            Some(keys) if len > GRAIN && thread_count() > 1 => in_pool(|| keys.par_sort_unstable()),
            keys => keys.into_iter().for_each(<[u64]>::sort_unstable),
        }
        return Ok(keys);
    };
    let threads = gpu.limits.block(&sort_count.entry);
    let warps = threads / WARP_SIZE as usize;
    let parts = len
        .div_ceil(SHORTEST_PART)
        .min(WARPS_PER_MULTIPROCESSOR * gpu.limits.multiprocessors)
        .next_multiple_of(warps);
    let shape = |count: usize| LaunchShape {
        blocks: (count / warps) as u32,
        threads: threads as u32,
        shared_bytes: (warps * SHARED_BYTES) as u32,
    };
    let (mut spare, table) = (
        Tensor::unfilled(op, &device, DType::U64, &[len])?,
        gpu.buffer((parts + 1) * SHARED_BYTES)?,
    );
    for shift in bits.step_by(DIGIT_BITS as usize) {
        let args = SortArgs {
            from: global(keys.address),
            to: global(spare.address),
            len: len as u32,
            shift,
            parts: parts as u32,
            part_len: len.div_ceil(parts).next_multiple_of(WARP_SIZE as usize) as u32,
            table: table.global(),
        };
        // SAFETY: both tensors and the table are ours, and each launch has its warps.
        unsafe {
            gpu.fill_zero(table.address(), SHARED_BYTES)?;
            gpu.launch(&sort_count, shape(parts), &args)?;
            gpu.launch(&sort_place, shape(DIGITS as usize), &args)?;
            gpu.launch(&sort_deal, shape(parts), &args)?;
        }
        std::mem::swap(&mut keys, &mut spare);
    }
    Ok(keys)
}
