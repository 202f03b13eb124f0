//! Making scales, and counting by them, as kernel launches.

use super::{Counting, Edges, Making};
use crate::common::fault::checked;
use crate::common::tally::located::{Input, Kernels, Samples, Target};
use crate::ops::histogram::finite;
use crate::{DType, Result};
use std::array::from_fn;
use std::sync::Arc;
use twinops_device::alarm::Alarm;
use twinops_kernels::ops::histogram::locate::{
    self as kernels, Coordinate, InSpace, OnLine, OnPlane, Staged,
};
use twinops_kernels::ops::histogram::ruling::{RulingArgs, histogram_ruling};
use twinops_runtime::{Gpu, global};

/// Rulers in shared memory leave the tally all but this share of it.
const SHARE_FOR_RULERS: usize = 3;

pub(super) fn make(
    gpu: &Arc<Gpu>,
    making @ &Making { op, ruling, source, scale, edges }: &Making<'_>,
) -> Result<()> {
    let launch = |alarm| {
        let (rulers, slices) = (scale.rulers(), scale.slices() as u32);
        let (edges, edge_type) =
            edges.map_or((0, DType::F64), |edges| (edges.address, edges.dtype()));
        let shape = gpu.limits.resident(&histogram_ruling.entry, scale.slices() * scale.bins, 0);
        // SAFETY: the source is on this GPU, the scale is zeros, and the edges are new.
        unsafe {
            gpu.launch(
                &histogram_ruling,
                shape,
                &RulingArgs { ruling, rulers, slices, edges: global(edges), edge_type, alarm },
            )
        }
    };
    match source {
        Edges::Equal(_) => Ok(launch(Alarm::SILENT)?),
        Edges::OfData(bins, x, _) => {
            let too_many = making.too_many(*bins);
            checked(
                gpu,
                || finite(op, x).otherwise(move |report| too_many(report.notes)),
                |watch| launch(watch.alarm),
            )
        }
        Edges::Listed(edges) => {
            let check = making.rising(edges)?;
            checked(gpu, || check, |watch| launch(watch.alarm))
        }
    }
}

pub(super) fn count(
    gpu: &Arc<Gpu>,
    counting: &Counting<'_>,
    target: Target<'_>,
) -> twinops_runtime::Result<()> {
    let (&Counting { coordinates, split, weights, .. }, slicing) = (counting, counting.slicing());
    let samples = |inputs| Samples::new(split, inputs, weights, slicing.pitch as usize);
    let [(x, first), (y, second)] =
        [0, coordinates.len() - 1].map(|k| (coordinates[k].0, coordinates[k].1.rulers()));
    let is_narrow = x.dtype().size() <= 4 && y.dtype().size() <= 4;
    let bytes = [first, second].map(|rulers| {
        if is_narrow {
            Staged::<u32>::bytes(rulers.bins)
        } else {
            Staged::<u64>::bytes(rulers.bins)
        }
    });
    let shared_bytes = bytes.iter().take(coordinates.len()).sum();
    let fits =
        first.stride == 0 && shared_bytes <= gpu.limits.shared_bytes_per_block / SHARE_FOR_RULERS;
    let on_line = [Input::Elements(x), Input::Slice];
    // SAFETY: everything is on this GPU, the rulers are queued, and each locator is for its inputs' dtypes.
    unsafe {
        match coordinates.len() {
            1 if fits && is_narrow => {
                let all = [
                    &kernels::histogram_on_line_ones,
                    &kernels::histogram_on_line_narrow,
                    &kernels::histogram_on_line_wide,
                ];
                let locator = OnLine { ruler: Staged::new(first, 0), slicing };
                samples(on_line).add_on_gpu(
                    gpu,
                    target,
                    &Kernels { shared_bytes, ..Kernels::new(locator, all) },
                )
            }
            1 if fits => {
                let all = [
                    &kernels::histogram_on_line_64_ones,
                    &kernels::histogram_on_line_64_narrow,
                    &kernels::histogram_on_line_64_wide,
                ];
                let locator = OnLine { ruler: Staged::new(first, 0), slicing };
                samples(on_line).add_on_gpu(
                    gpu,
                    target,
                    &Kernels { shared_bytes, ..Kernels::new(locator, all) },
                )
            }
            2 if fits && is_narrow && weights.is_none() => {
                let locator = OnPlane([Staged::new(first, 0), Staged::new(second, bytes[0])]);
                let kernels = Kernels {
                    shared_bytes,
                    ..Kernels::new(locator, [&kernels::histogram_on_plane; 3])
                };
                samples([x, y].map(Input::Elements)).add_on_gpu(gpu, target, &kernels)
            }
            dimensions => {
                let coordinate = |k: usize| match coordinates[k.min(dimensions - 1)] {
                    (_, scale) if dimensions == 1 => {
                        Coordinate { origin: 0, stride: 1, rulers: scale.rulers() }
                    }
                    (x, scale) => Coordinate {
                        origin: x.address as u64,
                        stride: x.byte_stride(0) as i64,
                        rulers: scale.rulers(),
                    },
                };
                let all = [
                    &kernels::histogram_in_space_ones,
                    &kernels::histogram_in_space_narrow,
                    &kernels::histogram_in_space_wide,
                ];
                let locator = InSpace {
                    coordinates: from_fn(coordinate),
                    dimensions: dimensions as u32,
                    slicing,
                };
                let place = if dimensions == 1 { Input::Addresses(x) } else { Input::Number };
                samples([place, Input::Slice]).add_on_gpu(gpu, target, &Kernels::new(locator, all))
            }
        }
    }
}
