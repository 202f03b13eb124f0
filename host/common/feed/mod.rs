//! Feeding batches to a GPU in bounded memory. While the pool's threads send one chunk, kernels read
//! the chunk before it.

mod plan;

use crate::copy::send::send;
use crate::layout::{Layout, Shape};
use crate::{Device, Error, Result, Tensor};
use twinops_runtime::staging;

/// Has `consume` queue work for every sample of `inputs`, which it gets on `device`.
///
/// The inputs have one shape, that of the samples, apart from an axis of its own that each may name
/// in `whole_axes`. Each is on `device` or on the CPU. If all are on `device`, which may itself be
/// the CPU, they are one chunk. Otherwise the samples are cut into boxes that follow one another in
/// row-major order. `consume` gets each input's part, with the input's rank and its order of axes
/// in memory. It is not called if there are no samples.
///
/// This is finished with the host memory when it returns. It waits for the device only if that is
/// further behind than the buffers reach, or one has to grow.
pub(crate) fn feed<const K: usize>(
    device: &Device,
    inputs: [&Tensor; K],
    whole_axes: [Option<usize>; K],
    mut consume: impl FnMut([&Tensor; K]) -> Result<()>,
) -> Result<()> {
    let sample_axes =
        |k: usize| (0..inputs[k].shape().len()).filter(move |&axis| Some(axis) != whole_axes[k]);
    let shape: Shape = sample_axes(0).map(|axis| inputs[0].shape()[axis]).collect();
    let samples: usize = shape.iter().product();
    if samples == 0 {
        return Ok(());
    }
    let Some(gpu) = device.gpu().filter(|_| inputs.iter().any(|x| x.device().is_cpu())) else {
        return consume(inputs);
    };
    gpu.check_usable()?;
    gpu.check_not_capturing("a batch from the CPU")?;
    // The pool's threads know only the device's own stream.
    if gpu.current_stream().is_some() {
        return Err(Error::invalid("feed", "a batch from the CPU needs the device's own stream"));
    }
    let staged_bytes = |x: &Tensor| if x.device().is_cpu() { x.byte_len() } else { 0 };
    let sample_bytes = inputs.map(staged_bytes).iter().sum::<usize>() / samples;
    let padding = K * plan::ALIGNMENT;
    let room = staging::affordable_chunk(gpu, samples * sample_bytes + padding)? - padding;
    for chunk in plan::chunks(shape, (room / sample_bytes.max(1)).max(1)) {
        let mut parts = inputs.map(Tensor::view);
        let (mut offsets, mut bytes) = ([0; K], 0usize);
        for (k, part) in parts.iter_mut().enumerate() {
            for (axis, range) in sample_axes(k).zip(&chunk) {
                *part = part.slice(axis, range.clone(), 1)?;
            }
            offsets[k] = bytes.next_multiple_of(plan::ALIGNMENT);
            bytes = offsets[k] + staged_bytes(part);
        }
        let landed = |address: usize| -> [_; K] {
            std::array::from_fn(|k| {
                let is_staged = parts[k].device().is_cpu();
                // SAFETY: the landing holds the part at that offset, and stays as it is for the work
                // that `consume` queues, which cannot keep the tensor.
                is_staged.then(|| unsafe { dense_like(&parts[k], device, address + offsets[k]) })
            })
        };
        let copy = |stream, address| {
            let targets = landed(address);
            let staged = (0..K).filter_map(|k| Some([targets[k].as_ref()?, &*parts[k]]));
            // SAFETY: the landing is free for writing in that stream.
            unsafe { send(gpu, stream, staged) }
        };
        staging::land(gpu, bytes.max(1), copy, |address| {
            let landed = landed(address);
            consume(std::array::from_fn(|k| landed[k].as_ref().unwrap_or(&parts[k])))
        })??;
    }
    Ok(())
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
                feed(&device, [&labels, &scores], [None, Some(1)], |[labels, scores]| {
                    assert_eq!((labels.device(), scores.device()), (&device, &device));
                    seen.0.extend(labels.to_vec::<i16>()?);
                    seen.1.extend(scores.permute(&[0, 2, 1])?.to_vec::<i32>()?);
                    chunks += 1;
                    Ok(())
                })?;
                assert!(chunks > staging::LANDINGS);
                assert_eq!(seen, (labels.to_vec()?, scores.permute(&[0, 2, 1])?.to_vec()?));
            }
        }
        Ok(())
    }

    #[test]
    fn chunks_shrink_when_memory_is_short() -> Result<()> {
        const MEMORY: usize = 4 << 20;
        let device = Device::simulator(SimulatorOptions::h100().memory(MEMORY))?;
        let x = Tensor::from_vec(vec![7u8; 200_000], &[200_000])?;
        let largest_chunk = || {
            let (mut largest, mut seen) = (0, 0);
            feed(&device, [&x], [None], |[chunk]| {
                (largest, seen) = (largest.max(chunk.len()), seen + chunk.len());
                Ok(())
            })?;
            assert_eq!(seen, x.len());
            device.release_memory();
            Ok::<_, Error>(largest)
        };
        assert!(largest_chunk()? > 60_000);
        let block = || Tensor::unfilled("test", &device, crate::DType::U8, &[16 << 10]).ok();
        let mut blocks: Vec<_> = std::iter::from_fn(block).collect();
        blocks.truncate(blocks.len() - 3);
        assert!(largest_chunk()? <= 16 << 10);
        Ok(())
    }
}
