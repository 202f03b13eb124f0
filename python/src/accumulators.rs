//! The accumulators, behind locks so that threads can share them. A lock is never waited for with
//! the GIL held.

use crate::device::Device;
use crate::dtype;
use crate::exception;
use crate::metrics::Metrics;
use crate::ops::{Operand, confusion_options, with_range};
use crate::tensor::Tensor;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use std::process;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use twinops::{HistogramOptions, Outliers, Result};

struct Shared<A> {
    accumulator: Mutex<A>,
    device: Device,
    /// The process whose threads may hold the lock.
    process: AtomicU32,
}

impl<A: Send> Shared<A> {
    fn new(
        py: Python<'_>,
        device: &Device,
        make: impl FnOnce() -> Result<A> + Send,
    ) -> PyResult<Self> {
        let accumulator = Mutex::new(device.run(py, make)?);
        Ok(Self { accumulator, device: device.clone(), process: process::id().into() })
    }

    /// Refuses a lock that was held at a fork, as its thread is not in the child to release it. The
    /// GIL keeps the child's own threads away until this has passed once.
    fn check_not_abandoned(&self, _gil: Python<'_>) -> PyResult<()> {
        let process = process::id();
        if self.process.load(Ordering::Relaxed) != process
            && matches!(self.accumulator.try_lock(), Err(TryLockError::WouldBlock))
        {
            return Err(PyRuntimeError::new_err(
                "another thread was using this accumulator when the process forked; make a new one",
            ));
        }
        self.process.store(process, Ordering::Relaxed);
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, A> {
        self.accumulator.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut A) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.check_not_abandoned(py)?;
        self.device.run(py, || work(&mut self.lock()))
    }

    fn merge(
        &self,
        py: Python<'_>,
        other: &Self,
        merge: fn(&mut A, &A) -> Result<()>,
    ) -> PyResult<()> {
        if std::ptr::eq(self, other) {
            return Err(PyValueError::new_err("merge: an accumulator cannot merge with itself"));
        }
        self.check_not_abandoned(py)?;
        other.check_not_abandoned(py)?;
        self.device.run(py, || {
            // In the order of their addresses, or two opposite merges could wait for each other.
            if std::ptr::from_ref(self) < other {
                let mut ours = self.lock();
                merge(&mut ours, &other.lock())
            } else {
                let theirs = other.lock();
                merge(&mut self.lock(), &theirs)
            }
        })
    }
}

#[pyclass(frozen, module = "twinops._native")]
pub struct ConfusionAccumulator(Shared<twinops::ConfusionAccumulator>);

#[pymethods]
impl ConfusionAccumulator {
    #[new]
    fn new(
        py: Python<'_>,
        device: &Device,
        classes: usize,
        ignore_label: Option<i128>,
        skip_out_of_range: bool,
        counts: Option<&Tensor>,
    ) -> PyResult<Self> {
        let options = confusion_options(Some(classes), ignore_label, skip_out_of_range);
        let make = || match counts.map(Tensor::view) {
            Some(counts) => {
                twinops::ConfusionAccumulator::from_counts(&device.inner, options, counts)
            }
            None => twinops::ConfusionAccumulator::new(&device.inner, options),
        };
        Shared::new(py, device, make).map(Self)
    }

    fn update(&self, py: Python<'_>, labels: &Tensor, predictions: &Tensor) -> PyResult<()> {
        self.0.with(py, |totals| totals.update(labels.view(), predictions.view()))
    }

    fn update_scores(
        &self,
        py: Python<'_>,
        labels: &Tensor,
        scores: &Tensor,
        class_axis: usize,
    ) -> PyResult<()> {
        self.0.with(py, |totals| totals.update_scores(labels.view(), scores.view(), class_axis))
    }

    fn merge(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        self.0.merge(py, &other.0, twinops::ConfusionAccumulator::merge)
    }

    fn reset(&self, py: Python<'_>) -> PyResult<()> {
        self.0.with(py, |totals| totals.reset())
    }

    fn counts(&self, py: Python<'_>) -> PyResult<Tensor> {
        Tensor::own(&self.0.device, self.0.with(py, |totals| totals.counts())?)
    }

    fn metrics(&self, py: Python<'_>) -> PyResult<Metrics> {
        self.0.with(py, |totals| totals.metrics()).map(Metrics)
    }
}

/// NaN, underflow and overflow.
type OutlierCounts = (u64, u64, u64);

/// The Python class's own arguments, with `range_of` as the bytes of the minimum and maximum.
#[derive(FromPyObject)]
struct Binning {
    bins: usize,
    extremes: Option<Vec<u8>>,
    dtype: String,
    f16_as_f32: bool,
}

#[pyclass(frozen, module = "twinops._native")]
pub struct HistogramAccumulator(Shared<twinops::HistogramAccumulator>);

#[pymethods]
impl HistogramAccumulator {
    #[new]
    fn new(
        py: Python<'_>,
        device: &Device,
        binning: Binning,
        range: Option<(Operand, Operand)>,
        counts: Option<&Tensor>,
        outliers: OutlierCounts,
    ) -> PyResult<Self> {
        let dtype = dtype::named(&binning.dtype)?;
        let options = HistogramOptions::new(binning.bins).f16_as_f32(binning.f16_as_f32);
        let mut options = with_range(options, range)?;
        if let Some(bytes) = binning.extremes {
            let extremes =
                twinops::Tensor::from_bytes(&bytes, dtype, &[bytes.len() / dtype.size()]);
            options =
                options.range_of(extremes.and_then(|x| twinops::min_max(&x)).map_err(exception)?);
        }
        let (nan, underflow, overflow) = outliers;
        let make = || match counts.map(Tensor::view) {
            Some(counts) => twinops::HistogramAccumulator::from_counts(
                &device.inner,
                dtype,
                options,
                counts,
                Outliers { nan, underflow, overflow },
            ),
            None => twinops::HistogramAccumulator::new(&device.inner, dtype, options),
        };
        Shared::new(py, device, make).map(Self)
    }

    fn update(&self, py: Python<'_>, x: &Tensor) -> PyResult<()> {
        self.0.with(py, |totals| totals.update(x.view()))
    }

    fn merge(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        self.0.merge(py, &other.0, twinops::HistogramAccumulator::merge)
    }

    fn reset(&self, py: Python<'_>) -> PyResult<()> {
        self.0.with(py, |totals| totals.reset())
    }

    /// The counts, edges and outliers, all of one moment.
    fn read(&self, py: Python<'_>) -> PyResult<(Tensor, Tensor, OutlierCounts)> {
        let (histogram, Outliers { nan, underflow, overflow }) =
            self.0.with(py, |totals| Ok((totals.histogram()?, totals.outliers()?)))?;
        let own = |result| Tensor::own(&self.0.device, result);
        Ok((own(histogram.counts)?, own(histogram.edges)?, (nan, underflow, overflow)))
    }

    fn quantiles(&self, py: Python<'_>, fractions: Vec<f64>) -> PyResult<Vec<f64>> {
        self.0.with(py, |totals| totals.quantiles(&fractions))
    }
}
