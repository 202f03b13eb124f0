//! Quantiles on the CPU.

use crate::common::tally::cpu::Table;
use crate::common::tally::located::Samples;
use crate::cpu::{map_ranges, slice_mut, store_sized};
use crate::{Result, Tensor};
use bytemuck::cast_slice;
use std::array::from_fn;
use twinops_kernels::ops::quantile::{Between, Level, Pass, Target};
use twinops_kernels::pack::with_constant_dtype;

/// The targets that make it worth waking a thread.
const GRAIN: usize = 1 << 10;
/// The searches that run side by side.
const GROUP: usize = 4;

fn targets_in(tensor: &Tensor) -> &[Target] {
    cast_slice(tensor.as_slice::<u64>().expect("the targets are contiguous"))
}

pub(super) fn narrow(
    pass: Pass,
    samples: &Samples<'_>,
    counts: &mut Tensor,
    targets: &Tensor,
    narrowed: &mut Tensor,
) -> Result<()> {
    let targets = targets_in(targets);
    let known = |target: u64| targets[target as usize][0];
    Table::cleared(counts.view_mut());
    samples.add_on_cpu(super::into(counts), &|[elements, slices], cells| {
        with_constant_dtype(
            pass.dtype,
            #[inline(always)]
            |dtype| {
                cells
                    .iter_mut()
                    .zip(elements)
                    .for_each(|(cell, &bits)| *cell = Pass::key(dtype, bits));
            },
        );
        let ((groups, rest), (slice_groups, slice_rest)) =
            (cells.as_chunks_mut::<GROUP>(), slices.as_chunks::<GROUP>());
        for (keys, slices) in groups.iter_mut().zip(slice_groups) {
            *keys = pass.cells(from_fn(|i| slices[i] as u32), *keys, known);
        }
        rest.iter_mut()
            .zip(slice_rest)
            .for_each(|(key, &slice)| [*key] = pass.cells([slice as u32], [*key], known));
    })?;
    let counts = counts.as_slice::<i64>().expect("the counts are contiguous");
    let narrow = |index: usize| {
        let slice = (index / pass.targets as usize) as u32;
        let target =
            pass.narrowed(slice, targets[index], known, |cell| counts[cell as usize] as u64);
        // SAFETY: the tensor has the targets' shape and is borrowed exclusively, and each is one thread's.
        unsafe { slice_mut(narrowed.address + index * size_of::<Target>(), 1)[0] = target };
    };
    map_ranges(targets.len(), GRAIN, |range| range.for_each(narrow), |(), ()| ());
    Ok(())
}

/// `out` is new.
pub(super) fn interpolate(between: Between, targets: &Tensor, levels: &[Level], out: &Tensor) {
    let (slices, targets, size) = (targets.shape()[0], targets_in(targets), between.result.size());
    let write = |index: usize| {
        let own = &targets[index % slices * between.targets as usize..];
        let bits = between.quantile(levels[index / slices], |target| own[target as usize][0]);
        // SAFETY: the output is new and contiguous, and each element is one thread's.
        unsafe { store_sized(out.address + index * size, size, bits) };
    };
    map_ranges(out.len(), 8 * GRAIN, |range| range.for_each(write), |(), ()| ());
}
