//! Quantiles on the CPU.

use crate::common::tally::cpu::Table;
use crate::common::tally::located::Samples;
use crate::cpu::vectorised_for;
use crate::cpu::{map_ranges, slice_mut, store_sized, vectorised};
use crate::{Result, Tensor};
use bytemuck::cast_slice;
use std::array::from_fn;
use twinops_kernels::ops::quantile::{Between, FEW, Level, Pass, Target};
use twinops_kernels::tally::located::NOWHERE;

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
        vectorised_for(
            pass.dtype,
            #[inline(always)]
            |dtype| {
                for (cell, &bits) in cells.iter_mut().zip(elements) {
                    *cell = Pass::key(dtype, bits);
                }
            },
        );
        if targets.len() == pass.targets as usize && targets.len() <= FEW {
            let starts: [u64; FEW] = from_fn(|k| targets[k.min(targets.len() - 1)][0]);
            return vectorised(
                #[inline(always)]
                move || {
                    for key in cells {
                        let (head, mut cell) = (*key >> pass.shift, NOWHERE);
                        for k in (0..FEW).rev() {
                            if head >> pass.bits == starts[k] {
                                cell = (k as u64) << pass.bits | head & ((1 << pass.bits) - 1);
                            }
                        }
                        *key = cell;
                    }
                },
            );
        }
        let ((groups, rest), (slice_groups, slice_rest)) =
            (cells.as_chunks_mut::<GROUP>(), slices.as_chunks::<GROUP>());
        for (keys, slices) in groups.iter_mut().zip(slice_groups) {
            *keys = pass.cells(from_fn(|i| slices[i] as u32), *keys, known);
        }
        for (key, &slice) in rest.iter_mut().zip(slice_rest) {
            [*key] = pass.cells([slice as u32], [*key], known);
        }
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
