//! The accumulators. Their reads give NumPy arrays.

mod by_code;
mod shared;
mod state;

pub use by_code::{CurveAccumulator, QuantileAccumulator};

use crate::arguments;
use crate::call::call;
use crate::device::Device;
use crate::metrics::Metrics;
use crate::numpy_arrays::owning as array;
use crate::ops::{Range, confusion_options, with_range};
use crate::tensor::Tensor;
use crate::{Object, dtype, exception};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use shared::Shared;
use state::{Stored, stored};
use twinops::unstable::signed_axes;
use twinops::{DType, HistogramOptions, Outliers, Result};

const CONFUSION: &str = "ConfusionAccumulator";
const HISTOGRAM: &str = "HistogramAccumulator";

fn downloaded(tensor: twinops::Tensor) -> Result<twinops::Tensor> {
    if tensor.device().is_cpu() { Ok(tensor) } else { tensor.to_device(&Device::CPU.inner) }
}

/// A call that takes no arrays.
fn plain<A: Send, T: Send>(
    py: Python<'_>,
    op: &str,
    shared: &Shared<A>,
    work: impl FnOnce(&mut A) -> Result<T> + Send,
) -> PyResult<T> {
    call(op, Some(shared.device), py, [], |call, []| shared.with(call, work))
}

/// The Python class's options that rename samples.
#[derive(FromPyObject)]
struct Renaming {
    ignore_labels: Vec<i64>,
    label_map: Vec<(i64, i64)>,
    prediction_map: Vec<(i64, i64)>,
    outside_as_miss: bool,
}

#[pyclass(frozen, module = "twinops._native")]
pub struct ConfusionAccumulator(Shared<twinops::ConfusionAccumulator>);

#[pymethods]
impl ConfusionAccumulator {
    #[new]
    fn new(
        py: Python<'_>,
        device: Device,
        classes: usize,
        ignore_label: Option<i128>,
        skip_out_of_range: bool,
        renaming: Renaming,
        counts: Option<&Tensor>,
    ) -> PyResult<Self> {
        let options = confusion_options(Some(classes), ignore_label, skip_out_of_range)
            .ignore_labels(&renaming.ignore_labels)
            .label_map(&renaming.label_map)
            .prediction_map(&renaming.prediction_map)
            .outside_as_miss(renaming.outside_as_miss);
        let make = || match counts.map(Tensor::view) {
            Some(counts) => {
                twinops::ConfusionAccumulator::from_counts(&device.inner, options, counts)
            }
            None => twinops::ConfusionAccumulator::new(&device.inner, options),
        };
        call(CONFUSION, Some(device), py, [], |call, []| Shared::new(call, make).map(Self))
    }

    fn update<'py>(
        &self,
        labels: &Object<'py>,
        predictions: &Object<'py>,
        weights: &Object<'py>,
    ) -> PyResult<()> {
        let (op, device) = ("ConfusionAccumulator.update", Some(self.0.device));
        call(
            op,
            device,
            labels.py(),
            [labels, predictions, weights],
            |call, [labels, predictions, weights]| {
                let (labels, predictions) = (call.tensor(labels)?, call.tensor(predictions)?);
                let weights = call.optional(weights)?;
                self.0.with(call, |totals| match &weights {
                    Some(weights) => {
                        totals.update_weighted(labels.view(), predictions.view(), weights.view())
                    }
                    None => totals.update(labels.view(), predictions.view()),
                })
            },
        )
    }

    fn update_scores<'py>(
        &self,
        labels: &Object<'py>,
        scores: &Object<'py>,
        axis: &Object<'py>,
    ) -> PyResult<()> {
        let (op, device) = ("ConfusionAccumulator.update_scores", Some(self.0.device));
        call(op, device, labels.py(), [labels, scores], |call, [labels, scores]| {
            let (labels, scores) = (call.tensor(labels)?, call.tensor(scores)?);
            let axis = arguments::axis(axis, scores.view().shape().len())?;
            self.0.with(call, |totals| totals.update_scores(labels.view(), scores.view(), axis))
        })
    }

    fn merge(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        let merge = twinops::ConfusionAccumulator::merge;
        call("merge", Some(self.0.device), py, [], |call, []| self.0.merge(call, &other.0, merge))
    }

    fn reset(&self, py: Python<'_>) -> PyResult<()> {
        plain(py, CONFUSION, &self.0, |totals| totals.reset())
    }

    fn counts<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        array(py, plain(py, CONFUSION, &self.0, |totals| downloaded(totals.counts()?))?)
    }

    fn state<'py>(&self, py: Python<'py>) -> PyResult<Stored<'py>> {
        stored(py, plain(py, CONFUSION, &self.0, |totals| totals.state())?)
    }

    fn restore(&self, py: Python<'_>, state: Stored<'_>) -> PyResult<()> {
        let state = state::loaded(state)?;
        plain(py, CONFUSION, &self.0, |totals| totals.restore(&state))
    }

    fn metrics(&self, py: Python<'_>) -> PyResult<Metrics> {
        plain(py, CONFUSION, &self.0, |totals| totals.metrics()).map(Metrics)
    }
}

/// NaN, underflow and overflow.
type OutlierCounts = (u64, u64, u64);

/// The Python class's own arguments, with `range_of` as the bytes of the minimum and maximum.
#[derive(FromPyObject)]
struct Binning<'py> {
    bins: usize,
    range: Range<'py>,
    extremes: Option<Vec<u8>>,
    dtype: String,
    f16_as_f32: bool,
    /// The dtype and the bytes of given edges.
    edges: Option<(String, Vec<u8>)>,
    axis: Option<Vec<i128>>,
}

fn vector(bytes: &[u8], dtype: DType) -> PyResult<twinops::Tensor> {
    twinops::Tensor::from_bytes(bytes, dtype, &[bytes.len() / dtype.size()]).map_err(exception)
}

#[pyclass(frozen, module = "twinops._native")]
pub struct HistogramAccumulator(Shared<twinops::HistogramAccumulator>, DType);

#[pymethods]
impl HistogramAccumulator {
    #[new]
    fn new(
        py: Python<'_>,
        device: Device,
        binning: Binning<'_>,
        counts: Option<&Tensor>,
        outliers: OutlierCounts,
    ) -> PyResult<Self> {
        let dtype = dtype::named(&binning.dtype)?;
        let options = HistogramOptions::new(binning.bins).f16_as_f32(binning.f16_as_f32);
        let mut options = with_range(options, binning.range)?;
        if let Some(bytes) = binning.extremes {
            options =
                options.range_of(twinops::min_max(vector(&bytes, dtype)?).map_err(exception)?);
        }
        let edges = binning
            .edges
            .map(|(dtype, bytes)| vector(&bytes, dtype::named(&dtype)?))
            .transpose()?;
        let (nan, underflow, overflow) = outliers;
        let make = || match counts.map(Tensor::view) {
            Some(counts) => twinops::HistogramAccumulator::from_counts(
                &device.inner,
                dtype,
                options,
                counts,
                Outliers { nan, underflow, overflow },
            ),
            None => match &edges {
                Some(edges) => {
                    twinops::HistogramAccumulator::with_edges(&device.inner, dtype, edges)
                }
                None => twinops::HistogramAccumulator::new(&device.inner, dtype, options),
            }?
            .over(binning.axis.map(signed_axes).unwrap_or_default()),
        };
        call(HISTOGRAM, Some(device), py, [], |call, []| Ok(Self(Shared::new(call, make)?, dtype)))
    }

    fn update<'py>(&self, x: &Object<'py>, weights: &Object<'py>) -> PyResult<()> {
        call(
            "HistogramAccumulator.update",
            Some(self.0.device),
            x.py(),
            [x, weights],
            |call, [x, weights]| {
                let (x, weights) = (call.tensor(x)?, call.optional(weights)?);
                if x.view().dtype() != self.1 {
                    let [wanted, found] = [self.1, x.view().dtype()].map(dtype::name);
                    return Err(PyTypeError::new_err(format!(
                        "the bins are for {wanted}, not {found}"
                    )));
                }
                self.0.with(call, |totals| match &weights {
                    Some(weights) => totals.update_weighted(x.view(), weights.view()),
                    None => totals.update(x.view()),
                })
            },
        )
    }

    fn merge(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        let merge = twinops::HistogramAccumulator::merge;
        call("merge", Some(self.0.device), py, [], |call, []| self.0.merge(call, &other.0, merge))
    }

    fn reset(&self, py: Python<'_>) -> PyResult<()> {
        plain(py, HISTOGRAM, &self.0, |totals| totals.reset())
    }

    /// The counts, edges and outliers, all of one moment.
    fn read<'py>(&self, py: Python<'py>) -> PyResult<(Object<'py>, Object<'py>, OutlierCounts)> {
        let (counts, edges, Outliers { nan, underflow, overflow }) =
            plain(py, HISTOGRAM, &self.0, |totals| {
                let histogram = totals.histogram()?;
                Ok((
                    downloaded(histogram.counts)?,
                    downloaded(histogram.edges)?,
                    totals.outliers()?,
                ))
            })?;
        Ok((array(py, counts)?, array(py, edges)?, (nan, underflow, overflow)))
    }

    fn state<'py>(&self, py: Python<'py>) -> PyResult<Stored<'py>> {
        stored(py, plain(py, HISTOGRAM, &self.0, |totals| totals.state())?)
    }

    fn restore(&self, py: Python<'_>, state: Stored<'_>) -> PyResult<()> {
        let state = state::loaded(state)?;
        plain(py, HISTOGRAM, &self.0, |totals| totals.restore(&state))
    }

    fn quantiles(&self, py: Python<'_>, fractions: Vec<f64>) -> PyResult<Vec<f64>> {
        plain(py, HISTOGRAM, &self.0, |totals| totals.quantiles(&fractions))
    }
}
