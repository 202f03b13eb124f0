//! A call's arguments: whose arrays they are and where, and the plain numbers among them.

use crate::device::Device;
use crate::library::Library;
use crate::tensor::Tensor;
use crate::{Object, call_on, dlpack, inputs, numpy_arrays};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt};
use std::sync::Arc;
use twinops::{Axes, RangeEnd};

pub struct Argument<'a, 'py> {
    pub value: &'a Object<'py>,
    /// `None` for what is NumPy's to convert.
    pub foreign: Option<Foreign>,
}

pub struct Foreign {
    pub library: Arc<Library>,
    pub device: Device,
    /// The library's current stream there.
    pub stream: Option<usize>,
    /// The array, if it is at hand without a call of `__dlpack__`.
    pub tensor: Option<Tensor>,
}

/// Whether it is one of Python's own numbers, which have no dtype.
pub fn is_plain(value: &Object<'_>) -> bool {
    value.is_exact_instance_of::<PyFloat>()
        || value.is_exact_instance_of::<PyInt>()
        || value.is_exact_instance_of::<PyBool>()
}

impl<'a, 'py> Argument<'a, 'py> {
    pub fn new(value: &'a Object<'py>) -> Self {
        Self { value, foreign: None }
    }

    /// `earlier` are the call's arguments before this one.
    pub fn locate(&mut self, earlier: &[Self]) -> PyResult<()> {
        let value = self.value;
        if value.is_none() || numpy_arrays::exact(value).is_some() || is_plain(value) {
            return Ok(());
        }
        let Some(library) = Library::of(value)? else { return Ok(()) };
        let tensor = at_hand(&library, value)?;
        let device =
            tensor.as_ref().map_or_else(|| device_of(value), |tensor| Ok(tensor.device))?;
        let mut earlier = earlier.iter().filter_map(|argument| argument.foreign.as_ref());
        let stream = match earlier.find(|x| Arc::ptr_eq(&x.library, &library) && x.device == device)
        {
            Some(alike) => alike.stream,
            None => library.current_stream(value.py(), device)?,
        };
        self.foreign = Some(Foreign { library, device, stream, tensor });
        Ok(())
    }

    pub fn device(&self) -> Device {
        self.foreign.as_ref().map_or(Device::CPU, |foreign| foreign.device)
    }
}

fn at_hand(library: &Library, array: &Object<'_>) -> PyResult<Option<Tensor>> {
    let Some((exchange, doubts)) = &library.exchange else {
        let own = array.cast_exact::<Tensor>().ok().map(Bound::get);
        return Ok(own.filter(|own| own.device == Device::CPU).cloned());
    };
    for doubt in doubts {
        if call_on(doubt, array)?.is_truthy()? {
            return Ok(None);
        }
    }
    // SAFETY: the library is that of the array's type, and the tensor keeps the array alive.
    let borrowed = unsafe { exchange.borrow(array) };
    Ok(borrowed.map(|(view, device)| Tensor::in_array(view, array, device, true)))
}

fn device_of(array: &Object<'_>) -> PyResult<Device> {
    let (kind, ordinal) = array.call_method0("__dlpack_device__")?.extract()?;
    match (dlpack::Device { kind, ordinal }).worker() {
        dlpack::Device::CPU => Ok(Device::CPU),
        worker if worker == dlpack::Device::cuda(ordinal) => Device::cuda(array.py(), ordinal),
        _ => Err(PyBufferError::new_err(format!(
            "twinops runs on the CPU and on CUDA, not on DLPack device {kind}"
        ))),
    }
}

pub fn natural(name: &str, value: &Object<'_>) -> PyResult<usize> {
    match value.cast_exact::<PyInt>().ok().and_then(|int| int.extract::<i64>().ok()) {
        Some(number @ 0..) => Ok(number as usize),
        _ => inputs(value.py(), "natural", (name, value))?.extract(),
    }
}

/// A class to ignore.
pub fn label(value: &Object<'_>) -> PyResult<Option<i128>> {
    if value.is_none() || value.is_exact_instance_of::<PyInt>() {
        return value.extract();
    }
    inputs(value.py(), "label", (value,))?.extract()
}

/// An end of a range: a Python number, or a NumPy scalar.
pub fn limit(end: &Object<'_>) -> PyResult<RangeEnd> {
    if end.is_exact_instance_of::<PyFloat>() {
        Ok(RangeEnd::plain_float(end.extract()?))
    } else if is_plain(end) {
        Ok(RangeEnd::plain_int(end.extract()?))
    } else {
        RangeEnd::try_from(numpy_arrays::convert(end)?.view()).map_err(crate::exception)
    }
}

/// NumPy's `axis` for one axis, which may count from the end.
pub fn axis(value: &Object<'_>, rank: usize) -> PyResult<usize> {
    let signed = rank as isize;
    match value.extract::<isize>()? {
        axis if (-signed..signed).contains(&axis) => Ok(axis.rem_euclid(signed) as usize),
        axis => inputs(value.py(), "normalize_axis_index", (axis, rank))?.extract(),
    }
}

/// NumPy's `axis`: `None`, one axis or a tuple of them.
pub fn axes(value: &Object<'_>, rank: usize) -> PyResult<Axes> {
    if value.is_none() {
        return Ok(Axes::default());
    }
    let Ok(several) = value.extract::<Vec<Object<'_>>>() else {
        return Ok(axis(value, rank)?.into());
    };
    Ok(several.iter().map(|one| axis(one, rank)).collect::<PyResult<Vec<_>>>()?.as_slice().into())
}
