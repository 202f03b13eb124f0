//! One call's arrays on their way in, the stream that it runs on, and its results on their way out.
//!
//! The first array that is not NumPy's leads: it gives the call its device, and the results their
//! library. If that library has a current stream, the call runs there, in that library's memory.
//! Otherwise it runs on the device's own stream, which is put in order with the others.

use crate::arguments::{Argument, Foreign};
use crate::device::{Device, PER_THREAD_STREAM, raw_stream};
use crate::library::{Allocations, current_streams};
use crate::tensor::Tensor;
use crate::{Object, checks, dtype, exception, inputs, numpy_arrays};
use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use std::borrow::Cow;
use std::cell::Cell;
use std::sync::atomic::Ordering;
use twinops::{DType, Error, Result};

/// DLPack's numbers for the legacy default stream, and for no ordering at all.
const LEGACY_STREAM: isize = 1;
const NO_STREAM: isize = -1;

pub struct Call<'a, 'py> {
    pub py: Python<'py>,
    pub device: Device,
    arguments: &'a [Argument<'a, 'py>],
    leader: Option<(&'a Object<'py>, &'a Foreign)>,
    /// The leader's stream and memory, if the call runs there.
    borrowed: Option<(usize, Allocations)>,
    /// Whether arrays may be on other devices than the call's.
    takes_any_device: bool,
    /// Whether an error is to keep the name of its op, which may be an earlier one.
    is_named: Cell<bool>,
}

/// Runs `body`, and refuses in the name of `op`, which the user called, whatever it refuses.
/// `device` is an accumulator's, which takes batches from the CPU too.
pub fn call<'py, const N: usize, T>(
    op: &str,
    device: Option<Device>,
    py: Python<'py>,
    values: [&Object<'py>; N],
    body: impl for<'a> FnOnce(&Call<'a, 'py>, &'a [Argument<'a, 'py>; N]) -> PyResult<T>,
) -> PyResult<T> {
    let named = |error: PyErr| {
        _ = inputs(py, "name_refusal", (op, error.value(py)));
        error
    };
    let mut arguments = values.map(Argument::new);
    for place in 0..N {
        let (earlier, rest) = arguments.split_at_mut(place);
        rest[0].locate(earlier).map_err(named)?;
    }
    let call = Call::new(py, device, &arguments).map_err(named)?;
    body(&call, &arguments).map_err(|error| if call.is_named.get() { error } else { named(error) })
}

impl<'a, 'py> Call<'a, 'py> {
    fn new(
        py: Python<'py>,
        given: Option<Device>,
        arguments: &'a [Argument<'a, 'py>],
    ) -> PyResult<Self> {
        let leader = arguments.iter().find_map(|x| Some((x.value, x.foreign.as_ref()?)));
        let device = given.or(leader.map(|(_, leader)| leader.device)).unwrap_or(Device::CPU);
        // Batches from the CPU are streamed by many threads, which know only the device's own stream.
        let is_resident =
            given.is_none() || arguments.iter().all(|x| x.value.is_none() || x.device() == device);
        // PyTorch refuses to order a per-thread stream after its own.
        let streams = || arguments.iter().filter_map(|x| Some(x.foreign.as_ref()?.stream));
        let can_order = streams().next() != Some(Some(PER_THREAD_STREAM))
            || streams().all(|stream| stream == Some(PER_THREAD_STREAM));
        let borrowed = leader.filter(|_| is_resident && can_order).and_then(|(_, leader)| {
            Some((leader.stream?, Allocations::new(leader.library.clone(), device)))
        });
        let (takes_any_device, is_named) = (given.is_some(), Cell::new(false));
        let call = Self { py, device, arguments, leader, borrowed, takes_any_device, is_named };
        if call.others().next().is_some() {
            let streams = current_streams(py, device)?;
            call.check_not_capturing(
                "a call with arrays that are not all on one library's current stream",
                streams,
            )?;
        }
        Ok(call)
    }

    /// `None` if the call runs on the CPU, or on the device's own stream.
    pub fn library_stream(&self) -> Option<usize> {
        self.borrowed.as_ref().map(|(stream, _)| *stream)
    }

    /// The streams, known or not, of the arrays on this GPU that the call does not run beside.
    fn others(&self) -> impl Iterator<Item = Option<usize>> {
        let arrays = self.arguments.iter().filter_map(|argument| argument.foreign.as_ref());
        let is_apart = |array: &&Foreign| {
            array.device == self.device && array.device != Device::CPU && !self.shares_stream(array)
        };
        arrays.filter(is_apart).map(|array| array.stream)
    }

    fn shares_stream(&self, array: &Foreign) -> bool {
        array.stream.is_some() && array.stream == self.library_stream()
    }

    pub fn check_not_capturing(
        &self,
        what: &str,
        streams: impl IntoIterator<Item = usize>,
    ) -> PyResult<()> {
        for stream in streams {
            if self.device.is_capturing(stream).map_err(exception)? {
                return Err(PyRuntimeError::new_err(format!(
                    "{what} cannot be captured in a graph; do it before or after the capture"
                )));
            }
        }
        Ok(())
    }

    /// Runs `work` on the call's stream, without the GIL.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
        let (device, borrowed) = (self.device, self.borrowed.as_ref());
        let Some(gpu) = device.gpu() else { return self.py.detach(work).map_err(exception) };
        let others: Vec<_> = self.others().collect();
        let makes_results = !self.takes_any_device;
        let outcome = self.py.detach(|| {
            let work = || {
                let outcome = checks::with_current(gpu, work);
                // Our work may still be queued, so what could overwrite or reuse its inputs must wait.
                let ordered = others.iter().try_for_each(|&stream| device.precede(stream));
                outcome.and_then(|made| ordered.map(|()| made))
            };
            match borrowed {
                Some((stream, memory)) => {
                    let stream = raw_stream(*stream);
                    let work = || {
                        memory.is_captured.fetch_or(gpu.is_capturing(), Ordering::Relaxed);
                        work()
                    };
                    // SAFETY: the stream is the library's current one, which every array of the call is
                    // in order with, and the call keeps the allocations. The user keeps a graph's
                    // arrays, as for the library's own ops, and what twinops captures is kept for good.
                    unsafe { gpu.on_stream(stream, memory, work) }?
                }
                None if makes_results => device.reclaim().and_then(|()| work()),
                None => work(),
            }
        });
        if let Some(error) = borrowed.and_then(|(_, memory)| memory.failure.lock().take()) {
            return Err(error);
        }
        outcome.map_err(|error| {
            use Error::*;
            let is_argument = matches!(
                error,
                InvalidArgument { .. } | ShapeMismatch { .. } | NotCapturable { .. }
            );
            self.is_named.set(!is_argument && checks::is_deferring());
            exception(error)
        })
    }

    /// What `op` makes, as an array of the leader's library.
    pub fn made(
        &self,
        op: impl FnOnce() -> Result<twinops::Tensor> + Send,
    ) -> PyResult<Object<'py>> {
        self.result(self.run(op)?)
    }

    /// As [`made`](Self::made), for the call's own use.
    pub fn temporary(
        &self,
        op: impl FnOnce() -> Result<twinops::Tensor> + Send,
    ) -> PyResult<Cow<'a, Tensor>> {
        Ok(Cow::Owned(Tensor::temporary(self.device, self.run(op)?)))
    }

    /// A list or a scalar is copied to the call's device.
    pub fn tensor(&self, argument: &'a Argument<'a, 'py>) -> PyResult<Cow<'a, Tensor>> {
        let is_elsewhere = !self.takes_any_device && argument.device() != self.device;
        let two_devices = || {
            let (ours, theirs) = (&self.device.inner, argument.device());
            let theirs = &theirs.inner;
            Err(PyValueError::new_err(format!(
                "the arrays are on two devices, {ours} and {theirs}; move one"
            )))
        };
        match &argument.foreign {
            Some(_) if is_elsewhere => two_devices(),
            Some(array) => self.borrow(argument.value, array),
            None if !is_elsewhere => numpy_arrays::convert(argument.value).map(Cow::Owned),
            None if inputs(self.py, "has_axes", (argument.value,))?.is_truthy()? => two_devices(),
            None => self.moved(argument.value),
        }
    }

    fn borrow(&self, value: &Object<'py>, array: &'a Foreign) -> PyResult<Cow<'a, Tensor>> {
        let is_in_order = array.device == Device::CPU || self.shares_stream(array);
        if let Some(tensor) = array.tensor.as_ref().filter(|_| is_in_order) {
            return Ok(Cow::Borrowed(tensor));
        }
        // The library has this stream wait for its own.
        let ours = self.library_stream().or(array.device.own_stream());
        let stream = match ours.filter(|_| array.device != Device::CPU) {
            None => None,
            Some(_) if is_in_order => Some(NO_STREAM),
            Some(stream) => Some(LEGACY_STREAM.max(stream as isize)),
        };
        let capsule = array.library.object.bind(self.py).call_method1("lend", (value, stream))?;
        Tensor::in_capsule(capsule.cast()?, array.device, array.library.has_streams).map(Cow::Owned)
    }

    /// What NumPy makes of a value, on the call's device.
    pub fn moved(&self, value: &Object<'py>) -> PyResult<Cow<'a, Tensor>> {
        let (tensor, device) = (numpy_arrays::convert(value)?, self.device);
        if device == Device::CPU {
            return Ok(Cow::Owned(tensor));
        }
        self.temporary(|| tensor.view().to_device(&device.inner))
    }

    pub fn ints(&self, name: &str, argument: &'a Argument<'a, 'py>) -> PyResult<Cow<'a, Tensor>> {
        let (tensor, value) = (self.tensor(argument)?, argument.value);
        let view = tensor.view();
        if view.dtype().is_int() {
            return Ok(tensor);
        }
        // NumPy makes floats of an empty list, which holds none.
        if view.is_empty()
            && (value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>())
        {
            return self
                .temporary(|| twinops::Tensor::empty(view.device(), DType::I64, view.shape()));
        }
        let dtype = dtype::name(view.dtype());
        Err(PyTypeError::new_err(format!("{name} must hold ints, not {dtype}")))
    }

    /// As [`tensor`](Self::tensor), but an array of NumPy's is moved to the call's device too.
    pub fn following(&self, argument: &'a Argument<'a, 'py>) -> PyResult<Cow<'a, Tensor>> {
        if argument.foreign.is_none() { self.moved(argument.value) } else { self.tensor(argument) }
    }

    /// `None` for an argument that is `None`.
    pub fn optional(&self, argument: &'a Argument<'a, 'py>) -> PyResult<Option<Cow<'a, Tensor>>> {
        (!argument.value.is_none()).then(|| self.tensor(argument)).transpose()
    }

    /// `tensor` is one that this call has made. With no axes, NumPy's result is a scalar, as from its
    /// own functions.
    pub fn result(&self, tensor: twinops::Tensor) -> PyResult<Object<'py>> {
        let (py, is_scalar) = (self.py, tensor.shape().is_empty());
        if let Some((_, memory)) = &self.borrowed {
            let array = memory.take(tensor.as_ptr().addr());
            return Ok(array.expect("a result is a whole allocation").into_bound(py));
        }
        let exchange = self.leader.and_then(|(_, leader)| leader.library.exchange.as_ref());
        if let Some((exchange, _)) = exchange.filter(|_| self.device == Device::CPU) {
            return exchange.adopt(py, tensor);
        }
        let result = Bound::new(py, Tensor::result(self.device, tensor))?;
        let Some((model, leader)) = self.leader else {
            let array = numpy_arrays::array(result)?;
            return if is_scalar { array.get_item(()) } else { Ok(array) };
        };
        let adopted = leader.library.object.bind(py).call_method1("adopt", (model, &result))?;
        match adopted.is_none() {
            false => Ok(adopted),
            true if self.device == Device::CPU && !model.is_exact_instance_of::<Tensor>() => {
                numpy_arrays::array(result)
            }
            true => Ok(result.into_any()),
        }
    }

    /// Whether the results' library has arrays of any strides.
    pub fn can_permute(&self) -> bool {
        self.leader.is_none_or(|(_, leader)| leader.library.has_streams)
    }
}
