//! An array library other than NumPy: the object that `twinops._libraries` has for it, with what a
//! call needs of that looked up once.

use crate::device::Device;
use crate::dlpack::{Exchange, row_major_strides};
use crate::{Object, call_on, dtype};
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use twinops::DType;
use twinops::unstable::Allocator;

/// A program that makes classes as it goes must not fill the memory with them.
const MOST_KNOWN_TYPES: usize = 64;

/// Locked only with the GIL, and never across a call of Python's, so no fork can find it held.
static KNOWN: Mutex<Vec<(Py<PyType>, Arc<Library>)>> = Mutex::new(Vec::new());

pub struct Library {
    pub object: Py<PyAny>,
    /// DLPack's C interface for the arrays' type, and the tests that an array must fail to use it.
    pub exchange: Option<(Exchange, Vec<Py<PyAny>>)>,
    /// Whether it has a current stream and an allocator, and arrays that may be written.
    pub has_streams: bool,
    graphs_own_memory: bool,
    pub will_write: Py<PyAny>,
    current_stream: Py<PyAny>,
    address: Py<PyAny>,
    /// A function of a shape and its strides, by card and dtype. Locked as `KNOWN` is.
    allocators: Mutex<Vec<(i32, DType, Py<PyAny>)>>,
}

impl Library {
    /// `None` for what is NumPy's to convert.
    pub fn of(value: &Object<'_>) -> PyResult<Option<Arc<Self>>> {
        let class = value.get_type_ptr();
        if let Some((_, library)) =
            KNOWN.lock().iter().find(|known| known.0.as_ptr() == class.cast())
        {
            return Ok(Some(library.clone()));
        }
        let object =
            value.py().import("twinops._libraries")?.call_method1("library_of", (value,))?;
        if object.is_none() {
            return Ok(None);
        }
        let exchange = Exchange::in_capsule(&object.getattr("exchange")?);
        let library = Arc::new(Self {
            exchange: exchange.zip(Some(object.getattr("doubts")?.extract()?)),
            has_streams: object.getattr("has_streams")?.extract()?,
            graphs_own_memory: object.getattr("graphs_own_memory")?.extract()?,
            will_write: object.getattr("will_write")?.unbind(),
            current_stream: object.getattr("current_stream")?.unbind(),
            address: object.getattr("address")?.unbind(),
            allocators: Mutex::default(),
            object: object.unbind(),
        });
        let mut known = KNOWN.lock();
        // Any other object may have DLPack's methods as attributes of its own.
        if library.has_streams && known.len() < MOST_KNOWN_TYPES {
            known.push((value.get_type().unbind(), library.clone()));
        }
        Ok(Some(library))
    }

    /// Where it queues its next use of an array on this device, if it can say.
    pub fn current_stream(&self, py: Python<'_>, device: Device) -> PyResult<Option<usize>> {
        match &self.exchange {
            _ if device == Device::CPU || !self.has_streams => Ok(None),
            Some((exchange, _)) => exchange.current_stream(py, device.id).map(Some),
            None => self.current_stream.call1(py, (device.id.ordinal,))?.extract(py),
        }
    }

    fn allocator(&self, py: Python<'_>, ordinal: i32, dtype: DType) -> PyResult<Py<PyAny>> {
        let is_wanted = |known: &&(_, _, _)| (known.0, known.1) == (ordinal, dtype);
        if let Some((_, _, allocator)) = self.allocators.lock().iter().find(is_wanted) {
            return Ok(Py::clone_ref(allocator, py));
        }
        let allocator = self.object.call_method1(py, "allocator", (ordinal, dtype::name(dtype)))?;
        self.allocators.lock().push((ordinal, dtype, allocator.clone_ref(py)));
        Ok(allocator)
    }
}

/// The current streams, on a card, of the libraries that the program has started.
pub fn current_streams(py: Python<'_>, device: Device) -> PyResult<Vec<usize>> {
    if device == Device::CPU {
        return Ok(Vec::new());
    }
    py.import("twinops._libraries")?
        .call_method1("current_streams", (device.id.ordinal,))?
        .extract()
}

/// The arrays that one call takes from a library: its results, and its scratch memory.
pub struct Allocations {
    library: Arc<Library>,
    ordinal: i32,
    arrays: Mutex<Vec<(usize, Py<PyAny>)>>,
    /// What the library raised, other than a lack of memory.
    pub failure: Mutex<Option<PyErr>>,
    pub is_captured: AtomicBool,
}

impl Allocations {
    pub fn new(library: Arc<Library>, device: Device) -> Self {
        Self {
            library,
            ordinal: device.id.ordinal,
            arrays: Mutex::default(),
            failure: Mutex::default(),
            is_captured: false.into(),
        }
    }

    pub fn take(&self, address: usize) -> Option<Py<PyAny>> {
        let mut arrays = self.arrays.lock();
        let index = arrays.iter().position(|array| array.0 == address)?;
        Some(arrays.remove(index).1)
    }

    fn make(&self, py: Python<'_>, dtype: DType, shape: &[usize]) -> PyResult<usize> {
        let allocator = self.library.allocator(py, self.ordinal, dtype)?;
        let layout = (PyTuple::new(py, shape)?, PyTuple::new(py, row_major_strides(shape))?);
        let array = allocator.call1(py, layout)?;
        let address = call_on(&self.library.address, array.bind(py))?.extract()?;
        let mut arrays = self.arrays.lock();
        // Empty arrays have no address, but each needs one to be found by.
        let address = if shape.contains(&0) { 256 * (arrays.len() + 1) } else { address };
        arrays.push((address, array));
        Ok(address)
    }
}

impl Drop for Allocations {
    fn drop(&mut self) {
        // A graph goes on using the scratch memory, and nothing says when it is gone.
        if *self.is_captured.get_mut() && !self.library.graphs_own_memory {
            std::mem::forget(std::mem::take(self.arrays.get_mut()));
        }
    }
}

impl Allocator for Allocations {
    fn allocate(&self, dtype: DType, shape: &[usize]) -> Option<usize> {
        Python::attach(|py| {
            let error = match self.make(py, dtype, shape) {
                Ok(address) => return Some(address),
                Err(error) => error,
            };
            let out_of_memory = self.library.object.bind(py).getattr("out_of_memory");
            if !out_of_memory.is_ok_and(|class| error.is_instance(py, &class)) {
                *self.failure.lock() = Some(error);
            }
            None
        })
    }
}
