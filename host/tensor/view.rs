//! Borrowed tensors.

use super::{Tensor, aligned_address};
use crate::layout::Layout;
use crate::{DType, Device, Element, Error, Result};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Deref, RangeBounds};

/// A shared borrow of elements, with its own shape and strides. It dereferences to [`Tensor`].
#[derive(Debug)]
pub struct View<'a>(Tensor, PhantomData<&'a ()>);

/// An exclusive borrow of elements, for an op to write. It dereferences to [`Tensor`].
///
/// ```
/// use twinops::{View, ViewMut};
///
/// let mut row = [0u8; 4];
/// let source = View::from_slice(&[7u8, 9], &[2])?;
/// ViewMut::from_slice(&mut row, &[4])?.slice(0, 1.., 2)?.copy_from(&source)?;
/// assert_eq!(row, [0, 7, 0, 9]);
/// # Ok::<(), twinops::Error>(())
/// ```
// There is no `DerefMut`: with it, the borrowed `Tensor` could be swapped out and outlive `'a`.
#[derive(Debug)]
pub struct ViewMut<'a>(Tensor, PhantomData<&'a mut ()>);

pub(crate) fn on_cpu(address: usize, dtype: DType, layout: Layout) -> Tensor {
    Tensor { device: Device::cpu(), dtype, layout, address, _owner: None }
}

impl<'a> View<'a> {
    pub(crate) fn new(alias: Tensor) -> Self {
        Self(alias, PhantomData)
    }

    /// Borrows a slice, in row-major order, as a CPU tensor.
    ///
    /// # Errors
    /// If the shape does not hold exactly that many elements.
    pub fn from_slice<T: Element>(data: &'a [T], shape: &[usize]) -> Result<Self> {
        let layout = Layout::holding("from_slice", shape, data.len())?;
        Ok(Self::new(on_cpu(data.as_ptr().expose_provenance(), T::DTYPE, layout)))
    }

    /// Borrows little-endian bytes, in row-major order, as a CPU tensor.
    ///
    /// # Errors
    /// If the shape does not hold exactly that many bytes, or they are not aligned to the element
    /// size. [`Tensor::from_bytes`] copies bytes of any alignment.
    pub fn from_bytes(bytes: &'a [u8], dtype: DType, shape: &[usize]) -> Result<Self> {
        const OP: &str = "from_bytes";
        let layout = super::layout_of_bytes(OP, bytes, dtype, shape)?;
        let address = aligned_address(OP, bytes.as_ptr(), dtype, layout.len())?;
        Ok(Self::new(on_cpu(address, dtype, layout)))
    }

    /// As [`Tensor::from_raw_parts`], but with no owner, so dropping it does not wait for the device.
    ///
    /// # Errors
    /// As for that.
    ///
    /// # Safety
    /// As for that, with the elements allocated for `'a` and until the work queued on them has run.
    #[inline(always)]
    pub unsafe fn from_raw_parts(
        device: &Device,
        first: *const c_void,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self> {
        Tensor::unowned(device, first, dtype, shape, strides).map(Self::new)
    }

    /// As [`Tensor::permute`], for the whole of the borrow.
    pub fn permute(&self, axes: &[usize]) -> Result<Self> {
        Ok(Self::new(self.0.alias(self.layout.permute(axes)?, 0)))
    }

    /// As [`Tensor::slice`], for the whole of the borrow.
    pub fn slice(&self, axis: usize, range: impl RangeBounds<usize>, step: isize) -> Result<Self> {
        let (layout, offset) = self.layout.slice(axis, range, step)?;
        Ok(Self::new(self.0.alias(layout, offset)))
    }

    /// As [`Tensor::broadcast_to`], for the whole of the borrow.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        Ok(Self::new(self.0.alias(self.layout.broadcast_to("broadcast_to", shape)?, 0)))
    }

    /// As [`Tensor::reshape`], for the whole of the borrow.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        Ok(Self::new(self.0.alias(self.layout.reshape(shape)?, 0)))
    }
}

impl<'a> ViewMut<'a> {
    pub(crate) fn new(alias: Tensor) -> Self {
        Self(alias, PhantomData)
    }

    /// Borrows a slice, in row-major order, as a CPU tensor.
    ///
    /// # Errors
    /// If the shape does not hold exactly that many elements.
    pub fn from_slice<T: Element>(data: &'a mut [T], shape: &[usize]) -> Result<Self> {
        let layout = Layout::holding("from_slice", shape, data.len())?;
        Ok(Self::new(on_cpu(data.as_mut_ptr().expose_provenance(), T::DTYPE, layout)))
    }

    /// As [`View::from_raw_parts`], for an output.
    ///
    /// # Safety
    /// As for that, and the elements must be writable.
    pub unsafe fn from_raw_parts(
        device: &Device,
        first: *mut c_void,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self> {
        Tensor::unowned(device, first, dtype, shape, strides).map(Self::new)
    }

    /// A shorter borrow of the same elements, which leaves this one usable afterwards.
    pub fn view_mut(&mut self) -> ViewMut<'_> {
        self.0.view_mut()
    }

    /// As [`Tensor::as_mut_slice`].
    pub fn as_mut_slice<T: Element>(&mut self) -> Option<&mut [T]> {
        self.0.as_mut_slice()
    }

    /// As [`Tensor::permute`], and still mutable.
    pub fn permute(self, axes: &[usize]) -> Result<Self> {
        Ok(Self::new(self.0.alias(self.layout.permute(axes)?, 0)))
    }

    /// As [`Tensor::slice`], and still mutable.
    pub fn slice(self, axis: usize, range: impl RangeBounds<usize>, step: isize) -> Result<Self> {
        let (layout, offset) = self.layout.slice(axis, range, step)?;
        Ok(Self::new(self.0.alias(layout, offset)))
    }

    /// As [`Tensor::reshape`], and still mutable.
    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        Ok(Self::new(self.0.alias(self.layout.reshape(shape)?, 0)))
    }

    /// Refuses an output that is not on `device`, of one of `dtypes` and of `shape`, or in which
    /// two indices may share an element.
    pub(crate) fn check(
        &self,
        op: &'static str,
        device: &Device,
        dtypes: &[DType],
        shape: &[usize],
    ) -> Result<()> {
        device.check_same(op, self.device())?;
        if self.shape() != shape {
            let rule = "the result and the output must have one shape";
            return Err(Error::shapes(op, rule, shape, self.shape()));
        }
        if !dtypes.contains(&self.dtype) {
            let wanted = dtypes.iter().map(|dtype| dtype.name()).collect::<Vec<_>>().join(" or ");
            let reason = format!("the output must be {wanted}, not {}", self.dtype);
            return Err(Error::invalid(op, reason));
        }
        if self.layout.may_repeat() {
            let strides = self.strides();
            let reason =
                format!("the output, {shape:?} with strides {strides:?}, repeats elements");
            return Err(Error::invalid(op, reason));
        }
        Ok(())
    }
}

impl Clone for View<'_> {
    fn clone(&self) -> Self {
        Self::new(self.0.alias(self.layout.clone(), 0))
    }
}

impl Deref for View<'_> {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        &self.0
    }
}

impl Deref for ViewMut<'_> {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        &self.0
    }
}

impl AsRef<Tensor> for Tensor {
    fn as_ref(&self) -> &Tensor {
        self
    }
}

impl AsRef<Tensor> for View<'_> {
    fn as_ref(&self) -> &Tensor {
        self
    }
}

impl AsRef<Tensor> for ViewMut<'_> {
    fn as_ref(&self) -> &Tensor {
        self
    }
}

impl<'a> From<&'a mut Tensor> for ViewMut<'a> {
    fn from(tensor: &'a mut Tensor) -> Self {
        tensor.view_mut()
    }
}

impl<'a> From<&'a mut ViewMut<'_>> for ViewMut<'a> {
    fn from(view: &'a mut ViewMut<'_>) -> Self {
        view.view_mut()
    }
}
