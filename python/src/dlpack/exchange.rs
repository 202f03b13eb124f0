//! DLPack's C exchange API, through which a call learns of an array and a stream in nanoseconds.

use super::{Description, Device, MAJOR_VERSION, Versioned, export, import};
use crate::{Object, device};
use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use twinops::{Tensor, View};

/// `DLPackExchangeAPI`. Each function needs the GIL, and sets an exception if it gives other than 0.
#[repr(C)]
struct Table {
    version: [u32; 2],
    _older_table: usize,
    _allocate: usize,
    _lend: usize,
    adopt: unsafe extern "C" fn(*mut Versioned, *mut *mut PyObject) -> c_int,
    describe: Option<unsafe extern "C" fn(*mut PyObject, *mut Description) -> c_int>,
    current_stream: unsafe extern "C" fn(i32, i32, *mut *mut c_void) -> c_int,
}

#[derive(Clone, Copy)]
pub struct Exchange(&'static Table);

fn check(py: Python<'_>, status: c_int) -> PyResult<()> {
    if status == 0 { Ok(()) } else { Err(PyErr::fetch(py)) }
}

impl Exchange {
    /// `None` for anything but a table of our version.
    pub fn in_capsule(capsule: &Object<'_>) -> Option<Self> {
        let table = capsule.cast::<PyCapsule>().ok()?.pointer_checked(Some(c"dlpack_exchange_api"));
        let table = table.ok()?.cast::<Table>();
        // SAFETY: every version starts with its number, and a table lives as long as the process.
        unsafe {
            if table.cast::<u32>().read() != MAJOR_VERSION {
                return None;
            }
            Some(Self(table.as_ref()))
        }
    }

    /// `None` if the library cannot describe the array, or twinops cannot use it. `__dlpack__` then
    /// says why.
    ///
    /// # Safety
    /// The array must be of the table's type, and outlive the view.
    pub unsafe fn borrow(self, array: &Object<'_>) -> Option<(View<'static>, device::Device)> {
        let (py, mut description) = (array.py(), MaybeUninit::uninit());
        // SAFETY: the caller's contract. The lists of axes are copied before Python runs again.
        unsafe {
            check(py, self.0.describe?(array.as_ptr(), description.as_mut_ptr())).ok()?;
            let description = description.assume_init();
            let device = device::Device::if_open(py, description.device.worker())?;
            Some((import::view(&description, device).ok()?, device))
        }
    }

    pub fn current_stream(self, py: Python<'_>, device: Device) -> PyResult<usize> {
        let mut stream = null_mut();
        // SAFETY: the pointer is to a local.
        check(py, unsafe { (self.0.current_stream)(device.kind, device.ordinal, &mut stream) })?;
        Ok(stream.expose_provenance())
    }

    /// The library's array over a contiguous CPU tensor.
    pub fn adopt(self, py: Python<'_>, tensor: Tensor) -> PyResult<Object<'_>> {
        let (mut array, managed) = (null_mut(), export::owning(tensor));
        // SAFETY: the library takes over the export, and gives a new reference.
        unsafe {
            check(py, (self.0.adopt)(managed, &mut array))?;
            Bound::from_owned_ptr_or_err(py, array)
        }
    }
}
