//! The accumulators that count each value's code, and need no range.

use super::plain;
use super::shared::Shared;
use crate::call::call;
use crate::classifier::{AreaPair, CurveArrays, area_pairs, curve_arrays};
use crate::device::Device;
use crate::metrics::average;
use crate::numpy_arrays::{convert, owning};
use crate::{Object, dtype, exception};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use twinops::unstable::SparseCounts;
use twinops::{Clipping, Tensor};

/// The dtype, the classes or channels, and a `uint64` row for each cell that has a count.
type Stored<'py> = (String, usize, Object<'py>);

fn stored(
    py: Python<'_>,
    SparseCounts { dtype, rows, cells }: SparseCounts,
) -> PyResult<Stored<'_>> {
    let shape = [cells.len(), 2];
    let cells = Tensor::from_vec(cells.into_flattened(), &shape).map_err(exception)?;
    Ok((dtype::name(dtype).into(), rows, owning(py, cells)?))
}

fn loaded((dtype, rows, cells): Stored<'_>) -> PyResult<SparseCounts> {
    let cells = convert(&cells)?.view().to_vec().map_err(exception)?;
    Ok(SparseCounts { dtype: dtype::named(&dtype)?, rows, cells: cells.as_chunks().0.to_vec() })
}

/// Declares the class, with these methods and those that both have.
macro_rules! accumulator {
    ($name:ident { $($methods:tt)* }) => {
        #[pyclass(frozen, module = "twinops._native")]
        pub struct $name(Shared<twinops::$name>);

        impl $name {
            fn plain<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut twinops::$name) -> twinops::Result<T> + Send) -> PyResult<T> {
                plain(py, stringify!($name), &self.0, work)
            }
        }

        #[pymethods]
        impl $name {
            $($methods)*

            fn merge(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
                call("merge", Some(self.0.device), py, [], |call, []| self.0.merge(call, &other.0, twinops::$name::merge))
            }

            fn state<'py>(&self, py: Python<'py>) -> PyResult<Option<Stored<'py>>> {
                self.plain(py, |totals| totals.state())?.map(|state| stored(py, state)).transpose()
            }

            fn restore(&self, py: Python<'_>, state: Option<Stored<'_>>) -> PyResult<()> {
                let Some(state) = state.map(loaded).transpose()? else { return Ok(()) };
                self.plain(py, |totals| totals.restore(&state))
            }
        }
    };
}

accumulator!(CurveAccumulator {
    #[new]
    fn new(py: Python<'_>, device: Device) -> PyResult<Self> {
        let make = || Ok(twinops::CurveAccumulator::new(&device.inner));
        call("CurveAccumulator", Some(device), py, [], |call, []| Shared::new(call, make).map(Self))
    }

    fn update<'py>(&self, op: &str, labels: &Object<'py>, scores: &Object<'py>) -> PyResult<()> {
        call(op, Some(self.0.device), scores.py(), [scores, labels], |call, [scores, labels]| {
            let (labels, scores) = (call.tensor(labels)?, call.tensor(scores)?);
            self.0.with(call, |totals| totals.update(labels.view(), scores.view()))
        })
    }

    fn areas(&self, py: Python<'_>, mean: Option<&str>) -> PyResult<Vec<AreaPair>> {
        let mean = mean.map(average).transpose()?;
        let areas = self.plain(py, |totals| match mean {
            Some(mean) => totals.areas(mean).map(|areas| vec![areas]),
            None => totals.class_areas(),
        });
        areas.map(area_pairs)
    }

    fn columns(&self, py: Python<'_>) -> PyResult<usize> {
        self.plain(py, |totals| Ok(totals.columns()))
    }

    fn curve<'py>(&self, py: Python<'py>, class: Option<usize>) -> PyResult<CurveArrays<'py>> {
        curve_arrays(py, self.plain(py, |totals| totals.curve(class))?)
    }
});

accumulator!(QuantileAccumulator {
    #[new]
    fn new(py: Python<'_>, device: Device, channel_axis: Option<isize>) -> PyResult<Self> {
        let make = || {
            Ok(match channel_axis {
                Some(axis) => twinops::QuantileAccumulator::per_channel(&device.inner, axis),
                None => twinops::QuantileAccumulator::new(&device.inner),
            })
        };
        call("QuantileAccumulator", Some(device), py, [], |call, []| Shared::new(call, make).map(Self))
    }

    fn update(&self, x: &Object<'_>) -> PyResult<()> {
        call("QuantileAccumulator.update", Some(self.0.device), x.py(), [x], |call, [x]| {
            let x = call.tensor(x)?;
            self.0.with(call, |totals| totals.update(x.view()))
        })
    }

    fn quantiles(&self, py: Python<'_>, levels: Vec<f64>) -> PyResult<Vec<Vec<f64>>> {
        self.plain(py, |totals| totals.quantiles(&levels))
    }

    fn thresholds(&self, py: Python<'_>, method: &str, bits: u32, percentile: f64) -> PyResult<Vec<f64>> {
        let method = match method {
            "percentile" => Clipping::Percentile(percentile),
            "mse" => Clipping::Mse { bits },
            "entropy" => Clipping::Entropy { bits },
            _ => {
                let reason = format!("QuantileAccumulator: the method must be percentile, mse or entropy, not {method:?}");
                return Err(PyValueError::new_err(reason));
            }
        };
        self.plain(py, |totals| totals.thresholds(method))
    }

    fn non_finite(&self, py: Python<'_>) -> PyResult<Vec<u64>> {
        self.plain(py, |totals| totals.non_finite())
    }

    fn relative_error(&self, py: Python<'_>) -> PyResult<f64> {
        self.plain(py, |totals| Ok(totals.relative_error()))
    }
});
