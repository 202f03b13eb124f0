//! Borrowing another library's array.

use super::{Description, Legacy, MAJOR_VERSION, Managed, READ_ONLY, Versioned, row_major_strides};
use crate::device::Device;
use crate::{AxisList, dtype, exception};
use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use twinops::View;

/// The duty to call a producer's deleter, once.
pub struct Loan(Borrowed);

enum Borrowed {
    Legacy(*mut Legacy),
    Versioned(*mut Versioned),
}

// SAFETY: DLPack lets any thread call the deleter.
unsafe impl Send for Loan {}
// SAFETY: nothing can be done with a shared reference.
unsafe impl Sync for Loan {}

impl Drop for Loan {
    fn drop(&mut self) {
        // Older deleters count on the GIL. Once the interpreter is gone, the array is leaked.
        Python::try_attach(|py| {
            // A deleter may run Python code, which must not meet an exception that is on its way.
            let raised = PyErr::take(py);
            // SAFETY: the struct lives until its deleter is called, which only this does. Every
            // version has the deleter in the same place.
            unsafe {
                match self.0 {
                    Borrowed::Legacy(managed) => (*managed).deleter.map(|f| f(managed)),
                    Borrowed::Versioned(managed) => (*managed).deleter.map(|f| f(managed)),
                }
            };
            if let Some(error) = raised {
                error.restore(py);
            }
        });
    }
}

pub struct Imported {
    /// Valid for as long as `loan` lives.
    pub view: View<'static>,
    pub loan: Loan,
    /// A legacy capsule does not say.
    pub read_only: Option<bool>,
}

/// Consumes a capsule whose memory is on `device`.
pub fn import(capsule: &Bound<'_, PyCapsule>, device: Device) -> PyResult<Imported> {
    let (loan, description, read_only) = if capsule.is_valid_checked(Some(Versioned::FRESH)) {
        let managed = consume::<Versioned>(capsule)?;
        let loan = Loan(Borrowed::Versioned(managed));
        // SAFETY: every version starts with its number.
        let major = unsafe { (*managed).major };
        if major != MAJOR_VERSION {
            return Err(PyBufferError::new_err(format!("DLPack {major} is not supported")));
        }
        // SAFETY: the name and the version say what the capsule points to.
        let managed = unsafe { &*managed };
        (loan, managed.description, Some(managed.flags & READ_ONLY != 0))
    } else {
        let managed = consume::<Legacy>(capsule)?;
        // SAFETY: the name says what the capsule points to.
        (Loan(Borrowed::Legacy(managed)), unsafe { (*managed).description }, None)
    };
    // SAFETY: the producer keeps all that it has described until the loan ends.
    let view = unsafe { view(&description, device) }?;
    Ok(Imported { view, loan, read_only })
}

fn consume<M: Managed>(capsule: &Bound<'_, PyCapsule>) -> PyResult<*mut M> {
    let managed = capsule.pointer_checked(Some(M::FRESH)).map_err(|_| {
        PyBufferError::new_err("__dlpack__ gave a capsule that is not DLPack's, or has been used")
    })?;
    // SAFETY: the capsule is valid, so this cannot fail, and the name is static.
    unsafe { ffi::PyCapsule_SetName(capsule.as_ptr(), M::USED.as_ptr()) };
    Ok(managed.as_ptr().cast())
}

/// # Safety
/// The description must be true, and the view not be used after its memory is gone.
#[inline(always)]
pub(super) unsafe fn view(description: &Description, device: Device) -> PyResult<View<'static>> {
    if description.device.worker() != device.id {
        let (found, wanted) = (description.device, &device.inner);
        return Err(PyBufferError::new_err(format!("the capsule is on {found:?}, not {wanted}")));
    }
    let dtype = dtype::from_dlpack(description.dtype)?;
    let invalid = || PyBufferError::new_err("the capsule has no valid shape");
    let rank = usize::try_from(description.rank).map_err(|_| invalid())?;
    let axes = |values: *const i64| match rank {
        0 => Some(&[][..]),
        _ if values.is_null() => None,
        // SAFETY: the caller's contract.
        _ => Some(unsafe { std::slice::from_raw_parts(values, rank) }),
    };
    let (mut shape, mut strides) = (AxisList::new(), AxisList::new());
    // Far fewer axes are refused below.
    for &len in axes(description.shape).ok_or_else(invalid)?.iter().take(shape.capacity()) {
        shape.push(usize::try_from(len).map_err(|_| invalid())?);
    }
    // By way of bytes, because CuPy divides a negative stride as if it were unsigned.
    let shift = dtype.size().ilog2();
    let signed = |stride: i64| (stride as isize) << shift >> shift;
    match axes(description.strides) {
        Some(given) => strides.extend(given[..shape.len()].iter().copied().map(signed)),
        None => strides.extend(row_major_strides(&shape).map(signed)),
    }
    let first = description.data.wrapping_byte_add(description.byte_offset as usize);
    // SAFETY: the caller's contract. As with NumPy, it is up to the user that no other thread writes
    // an array during a call, and each call orders the streams around itself.
    unsafe { View::from_raw_parts(&device.inner, first, dtype, &shape, &strides) }
        .map_err(exception)
}
