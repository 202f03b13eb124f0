//! Feeding host data to a GPU in bounded memory. While the pool's threads fill one pinned buffer,
//! another is being copied and kernels read a third's copy.

mod plan;
mod ring;

pub(super) use ring::Ring;

use super::Gpu;
use crate::cpu::{self, streaming};
use crate::space::Space;
use crate::tensor::layout::{Layout, Shape};
use crate::{Device, Result, Tensor, View, ViewMut, broadcast};
use ring::Lease;
use std::ops::Range;

/// Has `consume` queue work for every sample of `inputs`, which it gets on `device`.
///
/// The inputs have one shape, that of the samples, apart from an axis of its own that each may name
/// in `whole_axes`. Each is on `device` or on the CPU. If all are on `device`, which may itself be
/// the CPU, they are one chunk. Otherwise the samples are cut into boxes that follow one another in
/// row-major order. `consume` gets each input's part, with the input's rank and its order of axes
/// in memory, and the position of the first sample. It is not called if there are no samples.
///
/// This is finished with the host memory when it returns. It waits for the device only if that is a
/// whole ring of chunks behind, or a buffer has to grow.
pub(crate) fn feed<const K: usize>(
    device: &Device,
    inputs: [&Tensor; K],
    whole_axes: [Option<usize>; K],
    mut consume: impl FnMut([&Tensor; K], usize) -> Result<()>,
) -> Result<()> {
    let sample_axes =
        |k: usize| (0..inputs[k].shape().len()).filter(move |&axis| Some(axis) != whole_axes[k]);
    let shape: Shape = sample_axes(0).map(|axis| inputs[0].shape()[axis]).collect();
    let samples: usize = shape.iter().product();
    if samples == 0 {
        return Ok(());
    }
    let Some(gpu) = device.gpu().filter(|_| inputs.iter().any(|x| x.device().is_cpu())) else {
        return consume(inputs, 0);
    };
    let staged_bytes = |x: &Tensor| if x.device().is_cpu() { x.byte_len() } else { 0 };
    let sample_bytes = inputs.map(staged_bytes).iter().sum::<usize>() / samples;
    let room = plan::chunk_bytes(&gpu.limits) - K * plan::ALIGNMENT;
    for chunk in plan::chunks(shape, (room / sample_bytes.max(1)).max(1)) {
        let mut parts = inputs.map(Tensor::view);
        let (mut offsets, mut bytes) = ([0; K], 0usize);
        for (k, part) in parts.iter_mut().enumerate() {
            for (axis, range) in sample_axes(k).zip(&chunk.ranges) {
                *part = part.slice(axis, range.clone(), 1)?;
            }
            offsets[k] = bytes.next_multiple_of(plan::ALIGNMENT);
            bytes = offsets[k] + staged_bytes(part);
        }
        let lease = Lease::new(gpu, bytes.max(1))?;
        let on_host = |(part, _): &(&mut View<'_>, usize)| part.device().is_cpu();
        for (part, offset) in parts.iter_mut().zip(offsets).filter(on_host) {
            // SAFETY: the lease holds this part's bytes at that offset, for this thread alone.
            let mut target = unsafe { dense_like(part, &Device::cpu(), lease.address + offset) };
            fill(target.view_mut(), part)?;
        }
        lease.deliver(|landing| {
            let landed: [_; K] = std::array::from_fn(|k| {
                let is_staged = parts[k].device().is_cpu();
                // SAFETY: the copy is queued, and the memory stays as it is for the work that
                // `consume` queues, which cannot keep the tensor.
                is_staged.then(|| unsafe { dense_like(&parts[k], device, landing + offsets[k]) })
            });
            consume(std::array::from_fn(|k| landed[k].as_ref().unwrap_or(&parts[k])), chunk.first)
        })?;
    }
    Ok(())
}

impl Gpu {
    /// As the driver's `upload`, but through the ring if that is quicker and there is room for it.
    ///
    /// # Safety
    /// As for `upload`.
    pub unsafe fn upload_quickly(&self, address: usize, bytes: &[u8]) -> Result<()> {
        if !plan::stages_upload(&self.limits, bytes.len()) {
            // SAFETY: the caller's contract.
            return unsafe { self.upload(address, bytes) };
        }
        for piece in cpu::pieces(0..bytes.len(), plan::chunk_bytes(&self.limits)) {
            let lease = match Lease::new(self, piece.len()) {
                Err(crate::Error::OutOfMemory { .. }) => {
                    // SAFETY: the caller's contract.
                    return unsafe { self.upload(address + piece.start, &bytes[piece.start..]) };
                }
                lease => lease?,
            };
            // SAFETY: the lease holds that many bytes, for this thread alone.
            let pinned = unsafe { cpu::slice_mut::<u8>(lease.address, piece.len()) };
            let source = View::from_slice(&bytes[piece.clone()], &[piece.len()])?;
            fill(ViewMut::from_slice(pinned, &[piece.len()])?, &source)?;
            // SAFETY: the caller's contract.
            unsafe { lease.send_to(address + piece.start) }?;
        }
        self.wait()
    }
}

/// A tensor without gaps whose axes lie in the order of `model`'s, so that a copy transposes nothing.
///
/// # Safety
/// As for [`Tensor::borrowed`], of `model.byte_len()` bytes.
unsafe fn dense_like(model: &Tensor, device: &Device, address: usize) -> Tensor {
    let mut layout: Layout = model.layout.clone();
    let mut inner_first: Shape = (0..layout.shape.len()).rev().collect();
    inner_first.sort_by_key(|&axis| (layout.strides[axis] == 0, layout.strides[axis].abs()));
    let mut stride = 1;
    for axis in inner_first {
        layout.strides[axis] = stride;
        stride *= layout.shape[axis] as isize;
    }
    // SAFETY: the caller's contract.
    unsafe { Tensor::borrowed(device, model.dtype(), layout, address) }
}

/// Copies into pinned memory. Streaming stores save reading it first, which is a quarter of all the
/// memory traffic on the way to the card.
fn fill(target: ViewMut<'_>, source: &Tensor) -> Result<()> {
    let size = source.dtype().size();
    let space = Space::of(source.shape(), [Some(&target), Some(source)]).in_memory_order();
    let is_short = space.axes.len() > 1 && space.inner().len * size < plan::SHORTEST_RUN_BYTES;
    if is_short || space.inner().strides != [size as isize; 2] {
        return broadcast::copy(source, &target);
    }
    let copy = |positions: Range<usize>| {
        space.for_each_run(positions, |[to, from], len| {
            // SAFETY: the run is contiguous in both tensors, no other thread has these positions,
            // and the fence follows.
            unsafe { streaming::copy(cpu::slice_mut(to, len * size), cpu::slice(from, len * size)) }
        });
        streaming::finish();
    };
    cpu::map_ranges(space.len(), plan::FILL_GRAIN / size, copy, |(), ()| ());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SimulatorOptions;

    #[test]
    fn chunks_hold_every_sample_in_order_with_its_whole_axis() -> Result<()> {
        let device = Device::simulator(SimulatorOptions::tiny())?;
        let numbers = Tensor::from_vec((0..36_000).collect(), &[3, 4, 3000])?;
        let labels = Tensor::from_vec((0..9000i16).collect(), &[3000, 3])?;
        let resident = labels.to_device(&device)?;
        let channels_last = numbers.reshape(&[3, 3000, 4])?.permute(&[0, 2, 1])?;
        for scores in [numbers.view(), numbers.slice(2, .., -1)?, channels_last] {
            for labels in [labels.permute(&[1, 0])?, resident.permute(&[1, 0])?] {
                let (mut seen, mut chunks) = ((Vec::new(), Vec::new()), 0);
                feed(&device, [&labels, &scores], [None, Some(1)], |[labels, scores], first| {
                    assert_eq!((labels.device(), scores.device()), (&device, &device));
                    assert_eq!(first, seen.0.len());
                    seen.0.extend(labels.to_vec::<i16>()?);
                    seen.1.extend(scores.permute(&[0, 2, 1])?.to_vec::<i32>()?);
                    chunks += 1;
                    Ok(())
                })?;
                assert!(chunks > plan::RING_DEPTH);
                assert_eq!(seen, (labels.to_vec()?, scores.permute(&[0, 2, 1])?.to_vec()?));
            }
        }
        Ok(())
    }
}
