//! Lending a result to another library.

use super::{Description, Device, Legacy, MAJOR_VERSION, Managed, Versioned, row_major_strides};
use crate::dtype;
use pyo3::ffi;
use pyo3::prelude::*;
use std::ptr::null_mut;
use twinops::Tensor;

/// All that a capsule points to. It holds no Python object, so its deleter needs no GIL.
#[repr(C)]
struct Export<M> {
    managed: M,
    _axes: [Vec<i64>; 2],
    _owner: Box<dyn Send>,
}

/// A capsule for a contiguous tensor whose memory `owner` keeps, in the newest form that a consumer
/// of that major version reads.
pub fn export<'py>(
    py: Python<'py>,
    tensor: &Tensor,
    device: Device,
    owner: Box<dyn Send>,
    consumer_version: u32,
    flags: u64,
) -> PyResult<Bound<'py, PyAny>> {
    match consumer_version {
        ..MAJOR_VERSION => {
            capsule(py, boxed::<Legacy>(Described::of(tensor, device), flags, owner))
        }
        _ => capsule(py, boxed::<Versioned>(Described::of(tensor, device), flags, owner)),
    }
}

/// An export that owns a contiguous CPU tensor.
pub(super) fn owning(tensor: Tensor) -> *mut Versioned {
    boxed(Described::of(&tensor, Device::CPU), 0, Box::new(tensor))
}

/// A description, and the shape and strides that it points to.
struct Described(Description, [Vec<i64>; 2]);

impl Described {
    fn of(tensor: &Tensor, device: Device) -> Self {
        let shape: Vec<_> = tensor.shape().iter().map(|&len| len as i64).collect();
        let strides: Vec<_> = row_major_strides(tensor.shape()).collect();
        let description = Description {
            data: if tensor.is_empty() { null_mut() } else { tensor.as_ptr().cast_mut() },
            device,
            rank: shape.len() as i32,
            dtype: dtype::to_dlpack(tensor.dtype()),
            shape: shape.as_ptr(),
            strides: strides.as_ptr(),
            byte_offset: 0,
        };
        Self(description, [shape, strides])
    }
}

fn boxed<M: Managed>(
    Described(description, axes): Described,
    flags: u64,
    owner: Box<dyn Send>,
) -> *mut M {
    let managed = M::new(description, flags, Some(delete::<M>));
    Box::into_raw(Box::new(Export { managed, _axes: axes, _owner: owner })).cast()
}

fn capsule<M: Managed>(py: Python<'_>, export: *mut M) -> PyResult<Bound<'_, PyAny>> {
    // SAFETY: the name is static, and the export is deleted here only if no capsule has it.
    unsafe {
        let capsule =
            ffi::PyCapsule_New(export.cast(), M::FRESH.as_ptr(), Some(delete_unused::<M>));
        Bound::from_owned_ptr_or_err(py, capsule).inspect_err(|_| delete(export))
    }
}

unsafe extern "C" fn delete<M>(managed: *mut M) {
    // SAFETY: `managed` is the first field of a boxed export, whose deleter is called once.
    drop(unsafe { Box::from_raw(managed.cast::<Export<M>>()) });
}

unsafe extern "C" fn delete_unused<M: Managed>(capsule: *mut ffi::PyObject) {
    // SAFETY: Python passes the capsule, which owns its export until a consumer renames it.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, M::FRESH.as_ptr()) == 1 {
            delete::<M>(ffi::PyCapsule_GetPointer(capsule, M::FRESH.as_ptr()).cast());
        }
    }
}
