//! NumPy's arrays, in and out through its C interface.

use crate::device::Device;
use crate::tensor::Tensor;
use crate::{AxisList, Object, dtype, exception, inputs};
use numpy::npyffi::{self, NPY_ARRAY_WRITEABLE, NpyTypes, PY_ARRAY_API};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use std::ptr::null_mut;
use twinops::{DType, View};

/// A subclass may mean more than its elements, as a masked array does.
pub fn exact<'a, 'py>(value: &'a Object<'py>) -> Option<&'a Bound<'py, PyUntypedArray>> {
    value.cast_exact().ok()
}

/// `None` if the array has to be converted first.
pub fn borrow(array: &Bound<'_, PyUntypedArray>) -> PyResult<Option<Tensor>> {
    let descriptor = array.dtype();
    let is_usable = array.is_aligned() && descriptor.is_native_byteorder() != Some(false);
    let dtype = dtype::from_numpy(descriptor.kind(), descriptor.itemsize());
    let Some(dtype) = dtype.filter(|_| is_usable) else { return Ok(None) };
    // Collecting them would copy the whole capacity.
    let mut strides = AxisList::new();
    strides.extend(array.strides().iter().map(|bytes| bytes >> dtype.size().ilog2()));
    // SAFETY: the tensor keeps the array alive. As with NumPy's own functions, it is up to the user
    // that no other thread writes it during a call.
    let (view, flags) = unsafe {
        let fields = &*npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr());
        let (cpu, first) = (&Device::CPU.inner, fields.data.cast());
        (View::from_raw_parts(cpu, first, dtype, array.shape(), &strides), fields.flags)
    };
    let writable = flags & NPY_ARRAY_WRITEABLE != 0;
    Ok(Some(Tensor::in_array(view.map_err(exception)?, array, Device::CPU, writable)))
}

/// Whatever `numpy.asarray` takes.
pub fn convert(value: &Object<'_>) -> PyResult<Tensor> {
    if let Some(tensor) = exact(value).map(borrow).transpose()?.flatten() {
        return Ok(tensor);
    }
    let (array, is_brain_float): (Bound<'_, PyUntypedArray>, bool) =
        inputs(value.py(), "as_array", (value,))?.extract()?;
    let tensor = borrow(&array)?.ok_or_else(|| PyTypeError::new_err("the array is of no use"))?;
    if is_brain_float { tensor.as_dtype(DType::BF16) } else { Ok(tensor) }
}

/// An array over a contiguous CPU tensor's memory.
pub fn array(tensor: Bound<'_, Tensor>) -> PyResult<Object<'_>> {
    let (py, view) = (tensor.py(), tensor.get().view());
    assert!(view.device().is_cpu() && view.is_contiguous());
    let (dtype, shape) = (view.dtype(), view.shape());
    // SAFETY: the lengths fit an `isize`. The array takes over the descriptor, and then the tensor,
    // which keeps the memory alive.
    let array = unsafe {
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            npyffi::get_type_object(py, NpyTypes::PyArray_Type),
            PY_ARRAY_API.PyArray_DescrFromType(py, dtype::to_numpy(dtype) as _),
            shape.len() as _,
            shape.as_ptr().cast_mut().cast(),
            null_mut(),
            view.as_ptr().cast_mut(),
            if tensor.get().writable { NPY_ARRAY_WRITEABLE } else { 0 },
            null_mut(),
        );
        let array = Bound::from_owned_ptr_or_err(py, array)?;
        if PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_ptr().cast(), tensor.into_ptr()) != 0 {
            return Err(PyErr::fetch(py));
        }
        array
    };
    if dtype == DType::BF16 { inputs(py, "as_brain_floats", (array,)) } else { Ok(array) }
}

/// As [`array`], for a result.
pub fn owning(py: Python<'_>, on_cpu: twinops::Tensor) -> PyResult<Object<'_>> {
    array(Bound::new(py, Tensor::result(Device::CPU, on_cpu))?)
}
