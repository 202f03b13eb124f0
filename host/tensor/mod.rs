//! Tensors, and views of them.

mod space;
mod view;

use crate::layout::Layout;
use crate::{DType, Device, Element, Error, Result, cpu};
use std::ffi::c_void;
use std::fmt;
use std::ops::RangeBounds;
#[cfg(feature = "ndarray")]
pub(crate) use view::on_cpu;
pub use view::{View, ViewMut};

/// An array of one [`DType`] and rank 0 to 8, on one [`Device`].
///
/// A `Tensor` owns its memory. A [`View`] or [`ViewMut`] borrows it and dereferences to `Tensor`.
/// Every op takes any of the three, by reference or by value. An output is a `&mut Tensor` or a `ViewMut`.
/// Rust's operators [`broadcast`](crate::broadcast), and give a `Result`. As on Rust's own numbers, `/` and
/// `%` round toward zero.
///
/// ```
/// use twinops::Tensor;
///
/// let x = Tensor::from_vec(vec![1, 2, 3, 4, 5, 6], &[2, 3])?;
/// let turned = x.permute(&[1, 0])?.slice(0, .., -1)?;
/// assert_eq!(turned.to_vec::<i32>()?, [3, 6, 2, 5, 1, 4]);
/// assert_eq!((1 - (&x * 2)?)?.to_string(), "[[-1, -3, -5],\n [-7, -9, -11]]");
/// # Ok::<(), twinops::Error>(())
/// ```
pub struct Tensor {
    device: Device,
    dtype: DType,
    pub(crate) layout: Layout,
    /// Where the element with all indices 0 is. Every element is aligned to its size.
    pub(crate) address: usize,
    /// `None` in a view, whose lifetime keeps the memory alive.
    _owner: Option<Box<dyn Send + Sync>>,
}

impl Tensor {
    /// A contiguous tensor of zeros.
    ///
    /// # Errors
    /// If the shape is past the limits (rank 8, 2^46 elements), or memory is short.
    pub fn zeros(device: &Device, dtype: DType, shape: &[usize]) -> Result<Self> {
        Self::zeroed("zeros", device, dtype, shape)
    }

    pub(crate) fn zeroed(
        op: &'static str,
        device: &Device,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Self> {
        let tensor = Self::unfilled(op, device, dtype, shape)?;
        if let Some(gpu) = device.gpu() {
            // SAFETY: the tensor is new and contiguous.
            unsafe { gpu.fill_zero(tensor.address, tensor.byte_len()) }?;
        }
        Ok(tensor)
    }

    /// A contiguous tensor of unspecified values, for a kernel to fill. The simulator reports a read
    /// of an element that nothing has written.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    pub fn empty(device: &Device, dtype: DType, shape: &[usize]) -> Result<Self> {
        Self::unfilled("empty", device, dtype, shape)
    }

    /// A CPU tensor that takes over `data`, in row-major order, without a copy.
    ///
    /// # Errors
    /// If the shape does not hold exactly that many elements.
    pub fn from_vec<T: Element>(mut data: Vec<T>, shape: &[usize]) -> Result<Self> {
        let layout = Layout::holding("from_vec", shape, data.len())?;
        let address = data.as_mut_ptr().expose_provenance();
        let owner: Box<dyn Send + Sync> = Box::new(data);
        Ok(Self { device: Device::cpu(), dtype: T::DTYPE, layout, address, _owner: Some(owner) })
    }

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

    /// A tensor over another library's memory. `strides` are in elements. `owner` is dropped once
    /// the tensor has been, the device has finished its queued work, and no [`Graph`](crate::Graph)
    /// may use it.
    ///
    /// # Errors
    /// If the shape or strides are past the limits, or `first` is not aligned to the element size.
    ///
    /// # Safety
    /// `first` must point to the element with all indices 0, in memory that `device` can address,
    /// and every element must stay initialised and allocated for as long as `owner` lives. Nothing
    /// else may write the elements while an op on this tensor is running or queued, or while a slice
    /// from [`as_slice`](Self::as_slice) lives. If the tensor is used as an output, or for
    /// [`as_mut_slice`](Self::as_mut_slice), they must be
    /// writable, and nothing else may read them either. Work that the device's stream puts in order
    /// with the op does not count, nor do the op's own inputs and output, which may overlap.
    pub unsafe fn from_raw_parts(
        device: &Device,
        first: *mut c_void,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        let tensor = Self::unowned(device, first, dtype, shape, strides)?;
        let made = device.gpu().map_or(0, |gpu| gpu.epoch());
        let owner = Box::new(Foreign { device: device.clone(), owner: Some(owner), made });
        Ok(Self { _owner: Some(owner), ..tensor })
    }

    /// The caller sees to it that the memory is there.
    #[inline(always)]
    fn unowned(
        device: &Device,
        first: *const c_void,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self> {
        const OP: &str = "from_raw_parts";
        let layout = Layout::strided(OP, shape, strides)?;
        let address = aligned_address(OP, first.cast(), dtype, shape.iter().product())?;
        Ok(Self { device: device.clone(), dtype, layout, address, _owner: None })
    }

    /// A tensor over memory that something else owns.
    ///
    /// # Safety
    /// The elements must be aligned, and allocated on `device` while the tensor lives and work on
    /// it is queued. Nothing else may write them meanwhile, nor read them if it is an output.
    pub(crate) unsafe fn borrowed(
        device: &Device,
        dtype: DType,
        layout: Layout,
        address: usize,
    ) -> Self {
        Self { device: device.clone(), dtype, layout, address, _owner: None }
    }

    /// A contiguous tensor for an op to fill. On the CPU it holds zeros; on a GPU, anything.
    pub(crate) fn unfilled(
        op: &'static str,
        device: &Device,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Self> {
        Self::unfilled_for(cpu::Usage::Dense, op, device, dtype, shape)
    }

    pub(crate) fn unfilled_for(
        usage: cpu::Usage,
        op: &'static str,
        device: &Device,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Self> {
        let layout = Layout::contiguous(op, shape)?;
        let bytes = shape.iter().product::<usize>() * dtype.size();
        let explained = |error: Error| error.while_making(op, dtype, shape);
        let (address, owner): (_, Box<dyn Send + Sync>) = match device.gpu() {
            Some(gpu) => {
                let buffer = gpu.array(dtype, shape).map_err(|error| explained(error.into()))?;
                (buffer.address(), Box::new(buffer))
            }
            None => {
                // JAX copies a borrowed array unless it starts on a cache line.
                let mut memory =
                    cpu::memory::bytes_for(usage, bytes + cpu::CACHE_LINE).map_err(explained)?;
                let start = memory.as_mut_ptr().expose_provenance();
                (start.next_multiple_of(cpu::CACHE_LINE), Box::new(memory))
            }
        };
        Ok(Self { device: device.clone(), dtype, layout, address, _owner: Some(owner) })
    }

    /// Refuses an op's two results, allocated but not yet written, if the host could hold each but
    /// not both. A card's memory is counted as it is allocated.
    pub(crate) fn check_room_for_both(&self, other: &Self) -> Result<()> {
        let bytes = if self.device.is_cpu() { self.byte_len() + other.byte_len() } else { 0 };
        cpu::memory::check_room(bytes)
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The step from one element to the next on each axis, in elements.
    pub fn strides(&self) -> &[isize] {
        &self.layout.strides
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether an axis has length 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the elements lie side by side in row-major order.
    pub fn is_contiguous(&self) -> bool {
        self.layout.is_contiguous()
    }

    /// The address, on its device, of the element with all indices 0.
    pub fn as_ptr(&self) -> *const c_void {
        std::ptr::with_exposed_provenance(self.address)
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

    /// As [`as_slice`](Self::as_slice), for writing.
    ///
    /// ```
    /// let mut x = twinops::Tensor::from_vec(vec![1, 2], &[2])?;
    /// x.as_mut_slice::<i32>().unwrap().reverse();
    /// assert_eq!(x.to_string(), "[2, 1]");
    /// # Ok::<(), twinops::Error>(())
    /// ```
    pub fn as_mut_slice<T: Element>(&mut self) -> Option<&mut [T]> {
        self.as_slice::<T>()?;
        // SAFETY: the elements are contiguous, on the CPU and borrowed exclusively.
        let bytes: &mut [u8] = unsafe { cpu::slice_mut(self.address, self.byte_len()) };
        bytemuck::checked::try_cast_slice_mut(bytes).ok()
    }

    /// A view of the whole tensor.
    pub fn view(&self) -> View<'_> {
        View::new(self.alias(self.layout.clone(), 0))
    }

    /// A mutable view of the whole tensor.
    pub fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::new(self.alias(self.layout.clone(), 0))
    }

    /// A view whose axis `i` is this tensor's axis `axes[i]`.
    ///
    /// # Errors
    /// Unless `axes` names each axis once.
    pub fn permute(&self, axes: &[usize]) -> Result<View<'_>> {
        self.view().permute(axes)
    }

    /// A view of every `step`-th index in `range` on one axis. A negative step starts from the
    /// range's last index, so `slice(0, .., -1)` reverses the axis.
    ///
    /// # Errors
    /// If there is no such axis, the range does not lie within it, or the step is 0.
    pub fn slice(
        &self,
        axis: usize,
        range: impl RangeBounds<usize>,
        step: isize,
    ) -> Result<View<'_>> {
        self.view().slice(axis, range, step)
    }

    /// A view that repeats the elements to fill `shape`, by NumPy's rule.
    ///
    /// # Errors
    /// If the tensor does not broadcast to that shape.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<View<'_>> {
        self.view().broadcast_to(shape)
    }

    /// A view of the same elements, in the same row-major order, under another shape.
    ///
    /// # Errors
    /// If the sizes differ, or no strides can describe the result. It never copies.
    pub fn reshape(&self, shape: &[usize]) -> Result<View<'_>> {
        self.view().reshape(shape)
    }

    /// The same memory from `offset` elements on, without its owner. The caller ties the result to
    /// a borrow of that memory.
    pub(crate) fn alias(&self, layout: Layout, offset: isize) -> Self {
        let address = self.address.wrapping_add_signed(offset * self.dtype.size() as isize);
        Self { device: self.device.clone(), dtype: self.dtype, layout, address, _owner: None }
    }

    /// The bytes that the elements would take side by side.
    pub(crate) fn byte_len(&self) -> usize {
        self.len() * self.dtype.size()
    }

    pub(crate) fn byte_stride(&self, axis: usize) -> isize {
        self.layout.strides[axis] * self.dtype.size() as isize
    }
}

fn layout_of_bytes(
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

/// The address of `len` borrowed elements. With none, a dangling or null pointer will do.
fn aligned_address(op: &'static str, first: *const u8, dtype: DType, len: usize) -> Result<usize> {
    let (address, size) = (first.expose_provenance(), dtype.size());
    if len == 0 {
        return Ok(size);
    }
    if address == 0 || !address.is_multiple_of(size) {
        let reason = format!("{dtype} elements must be aligned to {size} bytes, not at {first:p}");
        return Err(Error::invalid(op, reason));
    }
    Ok(address)
}

/// Keeps foreign memory alive until the work that was queued on it has run.
struct Foreign<Owner: Send + 'static> {
    device: Device,
    owner: Option<Owner>,
    /// The device's epoch, which tells the graphs that may use it.
    made: u64,
}

impl<Owner: Send + 'static> Drop for Foreign<Owner> {
    fn drop(&mut self) {
        let Some(gpu) = self.device.gpu().filter(|gpu| gpu.check_usable().is_ok()) else { return };
        let successor =
            || Self { device: self.device.clone(), owner: self.owner.take(), made: self.made };
        if !gpu.keep_for_graphs(self.made, successor) {
            // If the wait fails the context is lost, and runs nothing more.
            let _ = gpu.wait();
        }
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({} {:?} on {})", self.dtype, self.shape(), self.device)
    }
}
