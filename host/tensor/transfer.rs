//! Copies between tensors, devices and plain Rust values.

use super::layout::Layout;
use super::{Tensor, ViewMut};
use crate::{DType, Device, Element, Error, Result, broadcast, cpu, gpu};

pub(super) fn layout_of_bytes(
    op: &'static str,
    bytes: &[u8],
    dtype: DType,
    shape: &[usize],
) -> Result<Layout> {
    let layout = Layout::contiguous(op, shape)?;
    let needed = layout.len() * dtype.size();
    if bytes.len() != needed {
        let reason = format!("{dtype} {shape:?} takes {needed} bytes, not {}", bytes.len());
        return Err(Error::invalid(op, reason));
    }
    Ok(layout)
}

impl Tensor {
    /// A CPU tensor that holds a copy of little-endian bytes in row-major order.
    ///
    /// # Errors
    /// If the shape does not hold exactly that many bytes.
    pub fn from_bytes(bytes: &[u8], dtype: DType, shape: &[usize]) -> Result<Self> {
        const OP: &str = "from_bytes";
        layout_of_bytes(OP, bytes, dtype, shape)?;
        let tensor = Self::unfilled(OP, &Device::cpu(), dtype, shape)?;
        // SAFETY: the tensor is new, contiguous and of that many bytes.
        unsafe { cpu::slice_mut(tensor.address, bytes.len()) }.copy_from_slice(bytes);
        Ok(tensor)
    }

    /// A contiguous copy on `device`.
    ///
    /// # Errors
    /// If memory is short, or a deferred check has failed.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        let mut copy = Self::unfilled("to_device", device, self.dtype, self.shape())?;
        copy.view_mut().copy_from(self)?;
        Ok(copy)
    }

    /// Lends the elements on the CPU, which takes a copy only from a GPU.
    pub(crate) fn with_on_cpu<R>(&self, read: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        if self.device.is_cpu() { read(self) } else { read(&self.to_device(&Device::cpu())?) }
    }

    /// A contiguous copy on the same device.
    ///
    /// # Errors
    /// If memory is short.
    pub fn to_contiguous(&self) -> Result<Self> {
        self.to_device(&self.device)
    }

    /// The elements in row-major order. Waits for the device.
    ///
    /// # Errors
    /// If `T` is not the tensor's type, or a deferred check has failed.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        if T::DTYPE != self.dtype {
            let reason = format!("the tensor holds {}, not {}", self.dtype, T::DTYPE);
            return Err(Error::invalid("to_vec", reason));
        }
        let mut elements = cpu::zeroed_vec(self.len())?;
        ViewMut::from_slice(&mut elements, self.shape())?.copy_from(self)?;
        Ok(elements)
    }

    /// The only element. Waits for the device.
    ///
    /// # Errors
    /// As for [`to_vec`](Self::to_vec), and unless there is exactly one element.
    pub fn to_scalar<T: Element>(&self) -> Result<T> {
        if self.len() != 1 {
            let reason = format!("the shape {:?} does not hold one element", self.shape());
            return Err(Error::invalid("to_scalar", reason));
        }
        Ok(self.to_vec()?[0])
    }

    /// The elements' little-endian bytes in row-major order. Waits for the device.
    ///
    /// # Errors
    /// If a deferred check has failed.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let on_cpu = self.to_device(&Device::cpu())?;
        let mut bytes = cpu::zeroed_vec(self.byte_len())?;
        // SAFETY: the copy is contiguous, on the CPU and of that many bytes.
        bytes.copy_from_slice(unsafe { cpu::slice(on_cpu.address, self.byte_len()) });
        Ok(bytes)
    }

    /// The elements without a copy, if they are of type `T`, contiguous and on the CPU.
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        if T::DTYPE != self.dtype || !self.device.is_cpu() || !self.is_contiguous() {
            return None;
        }
        // SAFETY: the elements are contiguous and on the CPU, and writing them needs `&mut`.
        let bytes: &[u8] = unsafe { cpu::slice(self.address, self.byte_len()) };
        bytemuck::checked::try_cast_slice(bytes).ok()
    }
}

impl ViewMut<'_> {
    /// Overwrites the elements with those of `source`, which may be on any device and is
    /// broadcast to this shape.
    ///
    /// # Errors
    /// If the dtypes differ, `source` does not broadcast, or a deferred check has failed.
    pub fn copy_from(&mut self, source: impl AsRef<Tensor>) -> Result<()> {
        self.copy_tensor(source.as_ref())
    }

    fn copy_tensor(&mut self, source: &Tensor) -> Result<()> {
        const OP: &str = "copy_from";
        self.check(OP, self.device(), &[source.dtype], self.shape())?;
        source.layout.broadcast_to(OP, self.shape())?;
        if source.device == self.device {
            return self.write_apart_from(OP, [source], |out| broadcast::copy(source, &out));
        }
        if !source.is_contiguous() {
            return self.copy_tensor(&source.to_contiguous()?);
        }
        if !self.is_contiguous() || self.len() != source.len() {
            return broadcast::copy(&source.to_device(self.device())?, self);
        }
        let bytes = self.byte_len();
        match (source.device.gpu(), self.device.gpu()) {
            // SAFETY: both are contiguous and of one size, and `self` is borrowed exclusively.
            (None, Some(gpu)) => unsafe {
                gpu.upload_quickly(self, &*source.reshape(self.shape())?)
            },
            (Some(gpu), None) => {
                gpu::settle_deferred()?;
                // SAFETY: as above. The memory may be a `[bool]`, which is mended before anything
                // else can see it.
                let target = unsafe { cpu::slice_mut(self.address, bytes) };
                // SAFETY: `source` is contiguous and of that size.
                let copied = unsafe { gpu.download(target, source.address) };
                if self.dtype == DType::Bool {
                    target.iter_mut().for_each(|byte| *byte = (*byte).min(1));
                }
                copied
            }
            _ => self.copy_tensor(&source.to_device(&Device::cpu())?),
        }
    }
}
