//! Copies between tensors, devices and plain Rust values.

use super::send::upload;
use super::within_device;
use crate::checks::settle_deferred;
use crate::{DType, Device, Element, Error, Result, Tensor, ViewMut, cpu};

impl Tensor {
    /// A contiguous copy on `device`. Between GPUs it is queued, and skips the host where the
    /// cards can reach each other.
    ///
    /// # Errors
    /// If memory is short, or a deferred check has failed.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        let mut copy = Self::unfilled_for(
            cpu::Usage::Overwritten,
            "to_device",
            device,
            self.dtype(),
            self.shape(),
        )?;
        copy.view_mut().copy_from(self)?;
        Ok(copy)
    }

    /// Lends the elements on the CPU, which takes a copy only from a GPU.
    pub(crate) fn with_on_cpu<R>(&self, read: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        if self.device().is_cpu() { read(self) } else { read(&self.to_device(&Device::cpu())?) }
    }

    /// A contiguous copy on the same device.
    ///
    /// # Errors
    /// If memory is short.
    pub fn to_contiguous(&self) -> Result<Self> {
        self.to_device(self.device())
    }

    /// A copy with memory of its own, as from [`to_contiguous`](Self::to_contiguous). A tensor is not
    /// `Clone`, since that could fail.
    ///
    /// # Errors
    /// If memory is short.
    pub fn try_clone(&self) -> Result<Self> {
        self.to_contiguous()
    }

    /// The elements in row-major order. Waits for the device.
    ///
    /// # Errors
    /// If `T` is not the tensor's type, or a deferred check has failed.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        if T::DTYPE != self.dtype() {
            let reason = format!("the tensor holds {}, not {}", self.dtype(), T::DTYPE);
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
        self.check(OP, self.device(), &[source.dtype()], self.shape())?;
        source.layout.broadcast_to(OP, self.shape())?;
        if source.device() == self.device() {
            return self.write_apart_from(OP, [source], |out| within_device(source, &out));
        }
        if !source.is_contiguous() {
            return self.copy_tensor(&source.to_contiguous()?);
        }
        if !self.is_contiguous() || self.len() != source.len() {
            return within_device(&source.to_device(self.device())?, self);
        }
        let bytes = self.byte_len();
        match (source.device().gpu(), self.device().gpu()) {
            // SAFETY: both are contiguous and of one size, and `self` is borrowed exclusively.
            (None, Some(gpu)) => unsafe { Ok(upload(gpu, self, &*source.reshape(self.shape())?)?) },
            (Some(gpu), None) => {
                settle_deferred()?;
                // SAFETY: as above. The memory may be a `[bool]`, which is mended before anything
                // else can see it.
                let target = unsafe { cpu::slice_mut(self.address, bytes) };
                // SAFETY: `source` is contiguous and of that size.
                let copied = unsafe { gpu.download(target, source.address) };
                if self.dtype() == DType::Bool {
                    target.iter_mut().for_each(|byte| *byte = (*byte).min(1));
                }
                Ok(copied?)
            }
            (Some(from), Some(to)) => {
                settle_deferred()?;
                // SAFETY: as above.
                if unsafe { to.copy_from(self.address, from, source.address, bytes) }? {
                    return Ok(());
                }
                self.copy_tensor(&source.to_device(&Device::cpu())?)
            }
            (None, None) => unreachable!("the devices differ"),
        }
    }
}
