//! The scores of a confusion matrix, under scikit-learn's words.

use crate::tensor::Tensor;
use crate::{Object, exception, numpy_arrays};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use twinops::{Average, MetricsOptions, Normalize, Score};

const SCORES: &[(&str, Score)] = &[
    ("precision", Score::Precision),
    ("recall", Score::Recall),
    ("f1", Score::F1),
    ("iou", Score::IoU),
    ("dice", Score::Dice),
];
const AVERAGES: &[(&str, Average)] =
    &[("macro", Average::Macro), ("micro", Average::Micro), ("weighted", Average::Weighted)];
const NORMALIZATIONS: &[(&str, Normalize)] =
    &[("true", Normalize::True), ("pred", Normalize::Predicted), ("all", Normalize::All)];

fn choose<T: Copy>(choices: &[(&str, T)], word: &str) -> PyResult<T> {
    choices.iter().find(|choice| choice.0 == word).map(|choice| choice.1).ok_or_else(|| {
        let words: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        PyValueError::new_err(format!("metrics: {word:?} is not one of {words:?}"))
    })
}

pub fn average(word: &str) -> PyResult<Average> {
    choose(AVERAGES, word)
}

#[pyclass(frozen, module = "twinops._native")]
pub struct Metrics(pub twinops::Metrics);

#[pymethods]
impl Metrics {
    #[new]
    fn new(py: Python<'_>, matrix: &Tensor, ignored: Vec<i128>) -> PyResult<Self> {
        let options = MetricsOptions::new().ignore_labels(ignored);
        py.detach(|| twinops::Metrics::with_options(matrix.view(), options))
            .map(Self)
            .map_err(exception)
    }

    fn accuracy(&self) -> f64 {
        self.0.accuracy()
    }

    fn kappa(&self) -> f64 {
        self.0.kappa()
    }

    fn matthews(&self) -> f64 {
        self.0.matthews()
    }

    fn support(&self) -> Vec<f64> {
        self.0.support()
    }

    fn per_class(&self, score: &str) -> PyResult<Vec<f64>> {
        Ok(self.0.per_class(choose(SCORES, score)?))
    }

    fn mean(&self, score: &str, average: &str) -> PyResult<f64> {
        Ok(self.0.mean(choose(SCORES, score)?, choose(AVERAGES, average)?))
    }

    fn normalized<'py>(&self, py: Python<'py>, over: &str) -> PyResult<Object<'py>> {
        let over = choose(NORMALIZATIONS, over)?;
        square(py, || self.0.normalized(over))
    }

    fn matrix<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        square(py, || self.0.matrix())
    }
}

fn square(
    py: Python<'_>,
    cells: impl FnOnce() -> twinops::Result<Vec<f64>> + Send,
) -> PyResult<Object<'_>> {
    let matrix = py.detach(cells).and_then(|cells| {
        let classes = cells.len().isqrt();
        twinops::Tensor::from_vec(cells, &[classes, classes])
    });
    numpy_arrays::owning(py, matrix.map_err(exception)?)
}
