//! The Hamming distances as kernel launches.

use super::plan;
use crate::common::codes::{Code, rows_as_codes};
use crate::common::tally::gpu::cells;
use crate::layout::space::{Axis, Space};
use crate::{Result, Tensor, ViewMut};
use twinops_device::kernel::LaunchShape;
use twinops_kernels::index::Divisor;
use twinops_kernels::ops::hamming::pairs::{self, PairsArgs};
use twinops_kernels::ops::hamming::total::{TotalArgs, hamming_total};
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_runtime::{Gpu, global};

pub(super) fn total(gpu: &Gpu, elements: &Space<2>, size: usize, out: ViewMut<'_>) -> Result<()> {
    let pieces = elements.pieces(&gpu.limits);
    let walks = pieces.iter().map(|piece| piece.walk([size; 2], VECTOR_BYTES / size));
    let launches: Vec<_> = walks.map(|walk| (plan::total(&gpu.limits, &walk), walk)).collect();
    let overwrite = matches!(launches[..], [(LaunchShape { blocks: 1, .. }, _)]);
    if !overwrite {
        // SAFETY: the output is one element, borrowed exclusively.
        unsafe { gpu.fill_zero(out.address, out.byte_len()) }?;
    }
    for (shape, walk) in launches {
        let args = TotalArgs { walk, element_size: size as u32, out: cells(&out), overwrite };
        // SAFETY: the walk is over the inputs, and the output was cleared or is overwritten.
        unsafe { gpu.launch(&hamming_total, shape, &args) }?;
    }
    Ok(())
}

/// `rows` has the addresses of each distance, and of its row in `x` and `y`.
pub(super) fn rows(gpu: &Gpu, rows: &Space<3>, code: Code, mut out: ViewMut<'_>) -> Result<()> {
    let (mut short, mut dense, mut launches) = (Vec::new(), Vec::new(), Vec::new());
    for piece in rows.pieces(&gpu.limits).iter() {
        let done = if let Some((launch, done)) = plan::short(&gpu.limits, piece, code) {
            short.push(launch);
            done
        } else if let Some((launch, done)) = plan::dense(&gpu.limits, piece, code) {
            dense.push(launch);
            done
        } else {
            launches.extend((piece.len() > 0).then(|| plan::rows(&gpu.limits, piece, code)));
            continue;
        };
        let left =
            [0..done.start, done.end..piece.len()].into_iter().filter(|rows| !rows.is_empty());
        launches.extend(left.map(|rows| plan::rows(&gpu.limits, &piece.narrow(0, rows), code)));
    }
    if launches.iter().any(|launch| launch.args.segments_per_row.get() > 1) {
        out.copy_from(Tensor::zeros(out.device(), out.dtype(), &[])?)?;
    }
    // SAFETY: the plan describes the tensors in the kernel's units, and the output was cleared if
    // it is added to.
    unsafe {
        short.iter().try_for_each(|launch| launch.on(gpu))?;
        dense.iter().try_for_each(|launch| launch.on(gpu))?;
        Ok(launches.iter().try_for_each(|launch| launch.on(gpu))?)
    }
}

pub(super) fn pairs(gpu: &Gpu, x: &Tensor, y: &Tensor, out: ViewMut<'_>) -> Result<()> {
    let (limits, code, [m, n]) = (&gpu.limits, Code::of(x, y), [x.shape()[0], y.shape()[0]]);
    let out_strides = [0, 1].map(|axis| out.byte_stride(axis));
    if out.is_empty() || !plan::tiles_pay(limits, m, n, code) {
        let axes = [
            Axis { len: n, strides: [out_strides[1], 0, y.byte_stride(0)] },
            Axis { len: m, strides: [out_strides[0], x.byte_stride(0), 0] },
        ];
        return rows(gpu, &Space::new([out.address, x.address, y.address], axes), code, out);
    }
    let (reach, (kernel, shared_bytes)) =
        (limits.launch_reach, plan::tiled(limits, code, out_strides[0]));
    let starts = (0..m).step_by(reach).flat_map(|i| (0..n).step_by(reach).map(move |j| [i, j]));
    for [i, j] in starts {
        let (x, y) = (rows_as_codes(x, i..m.min(i + reach)), rows_as_codes(y, j..n.min(j + reach)));
        let x_tiles = (x.count as usize).div_ceil(pairs::TILE_ROWS);
        let across = limits.covering(&kernel.entry, y.count as usize, shared_bytes);
        let corner = i as isize * out_strides[0] + j as isize * out_strides[1];
        let args = PairsArgs {
            x,
            y,
            out: global(out.address.wrapping_add_signed(corner)),
            out_strides: out_strides.map(|stride| stride as i64),
            x_tiles: Divisor::new(x_tiles),
        };
        // SAFETY: the arguments describe the tensors, and there is a block for each tile.
        unsafe {
            gpu.launch(
                kernel,
                LaunchShape { blocks: across.blocks * x_tiles as u32, ..across },
                &args,
            )
        }?;
    }
    Ok(())
}
