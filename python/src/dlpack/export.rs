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
    let shape: Vec<_> = tensor.shape().iter().map(|&len| len as i64).collect();
    let strides = row_major_strides(tensor.shape());
    let description = Description {
        data: if tensor.is_empty() { null_mut() } else { tensor.as_ptr().cast_mut() },
        device,
        rank: shape.len() as i32,
        dtype: dtype::to_dlpack(tensor.dtype()),
        shape: shape.as_ptr(),
        strides: strides.as_ptr(),
        byte_offset: 0,
    };
    let capsule =
        if consumer_version < MAJOR_VERSION { capsule::<Legacy> } else { capsule::<Versioned> };
    capsule(py, description, flags, [shape, strides], owner)
}

fn capsule<M: Managed>(
    py: Python<'_>,
    description: Description,
    flags: u64,
    axes: [Vec<i64>; 2],
    owner: Box<dyn Send>,
) -> PyResult<Bound<'_, PyAny>> {
    let managed = M::new(description, flags, Some(delete::<M>));
    let export = Box::into_raw(Box::new(Export { managed, _axes: axes, _owner: owner }));
    // SAFETY: the name is static, and the export is deleted here only if no capsule has it.
    unsafe {
        let capsule =
            ffi::PyCapsule_New(export.cast(), M::FRESH.as_ptr(), Some(delete_unused::<M>));
        Bound::from_owned_ptr_or_err(py, capsule).inspect_err(|_| delete::<M>(export.cast()))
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
