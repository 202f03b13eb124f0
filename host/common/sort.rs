//! Sorting unsigned keys.

use crate::cpu::{in_pool, thread_count};
use crate::{Element, Result, Tensor, ViewMut};
use rayon::slice::ParallelSliceMut;
use std::ops::Range;
use twinops_device::kernel::LaunchShape;
use twinops_device::warp::WARP_SIZE;
use twinops_kernels::sort::{
    self as kernels, DIGIT_BITS, DIGITS, MOST_ROWS, SortArgs, TABLE_BYTES, shared_bytes, sort_place,
};
use twinops_runtime::global;

pub(crate) const MOST_KEYS: usize = 1 << 31;
/// The keys that repay waking a thread.
const GRAIN: usize = 1 << 14;

fn on_cpu<K: Element + Ord>(keys: &mut ViewMut<'_>) {
    match keys.as_mut_slice::<K>() {
        Some(keys) if keys.len() > GRAIN && thread_count() > 1 => {
            in_pool(|| keys.par_sort_unstable())
        }
        keys => keys.into_iter().for_each(<[K]>::sort_unstable),
    }
}

/// `keys` are up to [`MOST_KEYS`] contiguous `u32`s or `u64`s. Any that agree in `bits` must be equal.
pub(crate) fn sort(op: &'static str, mut keys: ViewMut<'_>, bits: Range<u32>) -> Result<()> {
    let (device, len, size) = (keys.device().clone(), keys.len(), keys.dtype().size());
    let Some(gpu) = device.gpu().filter(|_| len > 1) else {
        if size == 4 {
            on_cpu::<u32>(&mut keys)
        } else {
            on_cpu::<u64>(&mut keys)
        };
        return Ok(());
    };
    let (limits, lanes) = (&gpu.limits, WARP_SIZE as usize);
    let [count, deal] = if size == 4 {
        [&kernels::sort_count_4, &kernels::sort_deal_4]
    } else {
        [&kernels::sort_count_8, &kernels::sort_deal_8]
    };
    let fits = |warps, rows| shared_bytes(warps, rows, size) <= limits.shared_bytes_per_block;
    let warps =
        (1..=limits.block(&deal.entry) / lanes).rfind(|&warps| fits(warps, MOST_ROWS)).unwrap_or(1);
    let rows = (1..=MOST_ROWS.min(len.div_ceil(warps * lanes * limits.multiprocessors)))
        .rfind(|&rows| fits(warps, rows))
        .unwrap_or(1);
    let resident = limits.resident(&deal.entry, len, shared_bytes(warps, rows, size));
    let part_len = len.div_ceil(resident.blocks as usize).next_multiple_of(warps * rows * lanes);
    let parts = len.div_ceil(part_len);
    let dealing = LaunchShape { blocks: parts as u32, threads: (warps * lanes) as u32, ..resident };
    let counting = LaunchShape { shared_bytes: TABLE_BYTES as u32, ..dealing };

    let spare = Tensor::unfilled(op, &device, keys.dtype(), &[len])?;
    let table = gpu.buffer((parts + 1) * TABLE_BYTES)?;
    let (mut from, mut to) = (keys.address, spare.address);
    for shift in bits.step_by(DIGIT_BITS as usize) {
        let args = SortArgs {
            from: global(from),
            to: global(to),
            len: len as u32,
            shift,
            parts: parts as u32,
            part_len: part_len as u32,
            rows: rows as u32,
            table: table.global(),
        };
        // SAFETY: the keys are borrowed exclusively, the rest is ours, and each launch has its blocks or warps.
        unsafe {
            gpu.fill_zero(table.address(), TABLE_BYTES)?;
            gpu.launch(count, counting, &args)?;
            gpu.launch(
                &sort_place,
                limits.covering(&sort_place.entry, DIGITS as usize * lanes, 0),
                &args,
            )?;
            gpu.launch(deal, dealing, &args)?;
        }
        std::mem::swap(&mut from, &mut to);
    }
    if from == spare.address { keys.copy_from(&spare) } else { Ok(()) }
}
