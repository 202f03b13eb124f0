//! A classifier's curves, areas, top-k accuracy and reliability.

use crate::call::call;
use crate::metrics::average;
use crate::{Object, exception, numpy_arrays};
use pyo3::prelude::*;
use twinops::{Area, Areas, Curve, Element, Result, ScoreKind, Tensor};

/// The value and bounds of the ROC-AUC, and of the average precision.
pub type AreaPair = [[f64; 3]; 2];
/// The thresholds, true positives and false positives.
pub type CurveArrays<'py> = [Object<'py>; 3];

pub fn area_pairs(areas: Vec<Areas>) -> Vec<AreaPair> {
    let parts = |area: Area| [area.value, area.lower, area.upper];
    areas.into_iter().map(|areas| [areas.roc_auc, areas.average_precision].map(parts)).collect()
}

pub fn curve_arrays(py: Python<'_>, curve: Curve) -> PyResult<CurveArrays<'_>> {
    fn array<T: Element>(py: Python<'_>, values: Vec<T>) -> PyResult<Object<'_>> {
        let len = values.len();
        numpy_arrays::owning(py, Tensor::from_vec(values, &[len]).map_err(exception)?)
    }
    Ok([
        array(py, curve.thresholds)?,
        array(py, curve.true_positives)?,
        array(py, curve.false_positives)?,
    ])
}

/// Runs `work` on the scores' device, to which NumPy's labels are moved.
fn judge<'py, T: Send>(
    op: &str,
    labels: &Object<'py>,
    scores: &Object<'py>,
    work: impl FnOnce(&Tensor, &Tensor) -> Result<T> + Send,
) -> PyResult<T> {
    call(op, None, scores.py(), [scores, labels], |call, [scores, labels]| {
        let (labels, scores) = (call.following(labels)?, call.tensor(scores)?);
        call.run(|| work(labels.view(), scores.view()))
    })
}

/// Of each class, or their mean.
#[pyfunction]
pub fn areas<'py>(
    op: &str,
    labels: &Object<'py>,
    scores: &Object<'py>,
    mean: Option<&str>,
) -> PyResult<Vec<AreaPair>> {
    let mean = mean.map(average).transpose()?;
    let areas = judge(op, labels, scores, |labels, scores| match mean {
        Some(mean) => twinops::areas(labels, scores, mean).map(|areas| vec![areas]),
        None => twinops::class_areas(labels, scores),
    });
    areas.map(area_pairs)
}

#[pyfunction]
pub fn curve<'py>(
    op: &str,
    labels: &Object<'py>,
    scores: &Object<'py>,
) -> PyResult<CurveArrays<'py>> {
    curve_arrays(
        scores.py(),
        judge(op, labels, scores, |labels, scores| twinops::curve(labels, scores))?,
    )
}

/// A batch is counted apart, so that the totals change only while the GIL is held.
#[pyclass(module = "twinops._native")]
pub struct TopKAccumulator(twinops::TopKAccumulator);

#[pymethods]
impl TopKAccumulator {
    #[new]
    fn new() -> Self {
        Self(twinops::TopKAccumulator::new())
    }

    fn update<'py>(
        this: &Bound<'py, Self>,
        op: &str,
        labels: &Object<'py>,
        scores: &Object<'py>,
    ) -> PyResult<()> {
        let mut batch = twinops::TopKAccumulator::new();
        judge(op, labels, scores, |labels, scores| batch.update(labels, scores))?;
        this.borrow_mut().0.merge(&batch).map_err(exception)
    }

    fn accuracy(&self, k: usize) -> f64 {
        self.0.accuracy(k)
    }

    fn state(&self) -> Vec<u64> {
        self.0.counts().to_vec()
    }

    fn restore(&mut self, counts: Vec<u64>) -> PyResult<()> {
        self.0.restore(&counts).map_err(exception)
    }
}

/// As [`TopKAccumulator`], with a blank one for each batch.
#[pyclass(module = "twinops._native")]
pub struct ReliabilityAccumulator {
    totals: twinops::ReliabilityAccumulator,
    blank: twinops::ReliabilityAccumulator,
}

#[pymethods]
impl ReliabilityAccumulator {
    #[new]
    fn new(bins: usize, are_logits: bool) -> PyResult<Self> {
        let kind = if are_logits { ScoreKind::Logits } else { ScoreKind::Probabilities };
        let blank = twinops::ReliabilityAccumulator::new(bins, kind).map_err(exception)?;
        Ok(Self { totals: blank.clone(), blank })
    }

    fn update<'py>(
        this: &Bound<'py, Self>,
        op: &str,
        labels: &Object<'py>,
        scores: &Object<'py>,
    ) -> PyResult<()> {
        let mut batch = this.borrow().blank.clone();
        judge(op, labels, scores, |labels, scores| batch.update(labels, scores))?;
        this.borrow_mut().totals.merge(&batch).map_err(exception)
    }

    fn calibration_error(&self) -> f64 {
        self.totals.calibration_error()
    }

    fn bins(&self) -> Vec<(u64, f64, f64)> {
        self.totals
            .diagram()
            .into_iter()
            .map(|bin| (bin.count, bin.confidence, bin.accuracy))
            .collect()
    }

    fn state(&self) -> Vec<[u128; 3]> {
        self.totals.state().to_vec()
    }

    fn restore(&mut self, sums: Vec<[u128; 3]>) -> PyResult<()> {
        self.totals.restore(&sums).map_err(exception)
    }
}
