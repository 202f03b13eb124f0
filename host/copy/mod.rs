//! Copying and casting tensors: on one device, between devices, and to and from plain Rust values.

mod display;
#[cfg(feature = "ndarray")]
mod ndarray;
mod overlap;
pub mod reader;
pub mod send;
mod transfer;

pub(crate) use display::describe;

use crate::cpu::{slice, slice_mut};
use crate::elementwise::{Job, Source, bits_of_size};
use crate::{DType, Device, Result, Tensor, View, ViewMut};
use twinops_kernels::copy::variants;

/// Copies `source`, which has the dtype and device of `out`, broadcasts to its shape, and does not
/// overlap it.
pub(crate) fn within_device(source: &Tensor, out: &ViewMut<'_>) -> Result<()> {
    write(Source::Tensor(source), out)
}

/// Sets every element to these bits.
pub(crate) fn fill(bits: u64, out: &ViewMut<'_>) -> Result<()> {
    write(Source::Constant(bits), out)
}

fn write(source: Source<'_>, out: &ViewMut<'_>) -> Result<()> {
    let size = out.dtype().size();
    let bits = bits_of_size(size);
    let mut job = Job::new(bits, [Source::Tensor(out), source]);
    // Only `bool`s are converted, which makes each true one 1.
    job.dtypes = job.dtypes.map(|dtype| if dtype == DType::Bool { dtype } else { bits });
    match out.device().gpu() {
        _ if out.is_empty() => {}
        // SAFETY: the output is borrowed exclusively, and the kernels copy elements of its size.
        Some(gpu) => unsafe { job.run_on_gpu(gpu, variants(size), |elements| elements) }?,
        None => {
            let copy = |[to, from]: [usize; 2], len: usize| {
                // SAFETY: a job gives lines of `len` elements that do not overlap.
                unsafe { slice_mut::<u8>(to, len * size).copy_from_slice(slice(from, len * size)) };
                false
            };
            // SAFETY: the output is borrowed exclusively, and `copy` fills each line.
            unsafe { job.run_on_cpu(job.memory_bound_grain(), &copy) };
        }
    }
    Ok(())
}

/// A few words on a device. A graph cannot copy from the host, so there each is a launch.
pub(crate) fn words_on(op: &'static str, device: &Device, words: &[u64]) -> Result<Tensor> {
    if !device.gpu().is_some_and(|gpu| gpu.is_capturing()) {
        return View::from_slice(words, &[words.len()])?.to_device(device);
    }
    let mut tensor = Tensor::unfilled(op, device, DType::U64, &[words.len()])?;
    for (index, &word) in words.iter().enumerate() {
        fill(word, &tensor.view_mut().slice(0, index..=index, 1)?)?;
    }
    Ok(tensor)
}
