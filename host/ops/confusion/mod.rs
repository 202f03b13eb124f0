//! Confusion matrix: its options and argument checks.

mod accumulator;
mod batch;
mod cpu;
mod gpu;
mod label_reader;
mod labels;
mod metrics;
mod plan;
mod renamer;
mod scores;
mod sparse;
mod update;
mod weighted;

pub use accumulator::ConfusionAccumulator;
pub use metrics::{Average, Metrics, MetricsOptions, Normalize, Score};

use crate::common::counts;
use crate::common::fault::Check;
use crate::common::tally::cpu::Table;
use crate::common::tally::located::Target;
use crate::cpu::Usage;
use crate::layout::space::Space;
use crate::{DType, Error, Result, Tensor, View, ViewMut};
use labels::{Origin, Refuses, beside};
use renamer::Renamer;
use twinops_kernels::dtype::int_value;
use twinops_kernels::ops::confusion::classes::{Classes, FRACTION, HUGE, MAX_CLASSES};
use twinops_kernels::ops::confusion::fault::InClasses;
use twinops_kernels::ops::confusion::renaming::Renaming;

const OP: &str = "confusion_matrix";
/// What exact sums may take beyond the size of the matrix.
const SCRATCH_BYTES: usize = 56 << 20;
const ONE_WEIGHT_EACH: &str = "the labels and weights must have one shape";
const ONE_SHAPE: &str = "the labels and predictions must have one shape";

/// How to count a confusion matrix. A plain number of classes converts into this.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConfusionOptions<'a> {
    classes: Option<usize>,
    weights: Option<&'a Tensor>,
    ignore_label: Option<i128>,
    skip_out_of_range: bool,
    ignore_labels: &'a [i64],
    label_map: &'a [(i64, i64)],
    prediction_map: &'a [(i64, i64)],
    outside_as_miss: bool,
}

impl<'a> ConfusionOptions<'a> {
    /// No weights, and as many classes as the largest label or prediction needs. Finding that takes
    /// a pass over the data, and waits for the device.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of classes, up to 2^23.
    #[must_use]
    pub fn classes(self, classes: usize) -> Self {
        Self { classes: Some(classes), ..self }
    }

    /// Sums these weights, of any dtype and of the labels' shape, instead of counting. Float
    /// weights give an `f64` matrix, of exact sums that are rounded once.
    #[must_use]
    pub fn weights(self, weights: &'a Tensor) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Drops the samples that have this as their true label, before any other rule but the
    /// [`label_map`](Self::label_map).
    #[must_use]
    pub fn ignore_label(self, label: impl Into<i128>) -> Self {
        Self { ignore_label: Some(label.into()), ..self }
    }

    /// Whether to drop a sample whose label or prediction is not one of the given
    /// [`classes`](Self::classes), as scikit-learn does. By default it is an error. A float that
    /// is not a whole number is an error either way.
    #[must_use]
    pub fn skip_out_of_range(self, skip_out_of_range: bool) -> Self {
        Self { skip_out_of_range, ..self }
    }

    /// Drops the samples with any of these true labels, as well as those with the
    /// [`ignore_label`](Self::ignore_label). All but one must lie between -2^20 and 2^20. This and
    /// the next three options need the [`classes`](Self::classes), and cost no pass over the data.
    #[must_use]
    pub fn ignore_labels(self, labels: &'a [i64]) -> Self {
        Self { ignore_labels: labels, ..self }
    }

    /// Renames the true labels by pairs of from and to, before any other rule. A label that no pair
    /// has keeps its value. Those that are renamed must lie between -2^20 and 2^20.
    ///
    /// ```
    /// use twinops::{ConfusionOptions, View, confusion_matrix};
    ///
    /// let labels = View::from_slice(&[7u8, 8, 8, 3, 4], &[5])?;
    /// let predictions = View::from_slice(&[0u8, 1, 9, 0, 1], &[5])?;
    /// let options = ConfusionOptions::from(2).label_map(&[(7, 0), (8, 1)]).ignore_labels(&[3, 4]);
    /// let matrix = confusion_matrix(&labels, &predictions, options.outside_as_miss(true))?;
    /// assert_eq!(matrix.to_vec::<i64>()?, [1, 0, 0, 0, 1, 1, 0, 0, 0]);
    /// # Ok::<(), twinops::Error>(())
    /// ```
    #[must_use]
    pub fn label_map(self, pairs: &'a [(i64, i64)]) -> Self {
        Self { label_map: pairs, ..self }
    }

    /// Renames the predictions, as [`label_map`](Self::label_map) does the labels.
    #[must_use]
    pub fn prediction_map(self, pairs: &'a [(i64, i64)]) -> Self {
        Self { prediction_map: pairs, ..self }
    }

    /// Whether a prediction that is no class is a miss for its label, as segmentation benchmarks
    /// have it. The matrix then has one more column, which counts those, and a last row of zeros.
    #[must_use]
    pub fn outside_as_miss(self, outside_as_miss: bool) -> Self {
        Self { outside_as_miss, ..self }
    }

    /// Whether the samples go through a [`Renamer`].
    fn renames(&self) -> bool {
        let has_map = !self.label_map.is_empty() || !self.prediction_map.is_empty();
        has_map || self.outside_as_miss || self.ignored().nth(1).is_some()
    }

    fn ignored(&self) -> impl Iterator<Item = i128> {
        self.ignore_label.into_iter().chain(self.ignore_labels.iter().map(|&label| label.into()))
    }

    /// The number of classes, if it is given, or else the most there can be.
    fn class_limit(&self, op: &'static str) -> Result<u32> {
        match self.classes {
            None => Ok(MAX_CLASSES),
            Some(count) if (1..=MAX_CLASSES as usize).contains(&count) => Ok(count as u32),
            Some(count) => {
                let reason = format!("there must be 1 to {MAX_CLASSES} classes, not {count}");
                Err(Error::invalid(op, reason))
            }
        }
    }

    /// The classes that samples with labels of `dtype` are judged by.
    fn classes_of(
        &self,
        op: &'static str,
        dtype: DType,
        renamer: Option<&Renamer>,
    ) -> Result<Classes> {
        let ignored = self.ignored().next().filter(|&label| can_hold(dtype, label));
        let plain = Classes::new(self.class_limit(op)?, ignored.map(|label| label as u64));
        Ok(renamer.map_or(plain, Renamer::classes))
    }
}

/// An ignored label that the dtype cannot hold matches nothing.
fn can_hold(dtype: DType, label: i128) -> bool {
    match dtype.is_float() {
        true => (i128::from(FRACTION as i64) + 1..HUGE.into()).contains(&label),
        false => int_value(dtype, label as u64 & u64::MAX >> (64 - 8 * dtype.size())) == label,
    }
}

impl From<usize> for ConfusionOptions<'_> {
    fn from(classes: usize) -> Self {
        Self::new().classes(classes)
    }
}

/// Counts each pair of a true label (the row) and a prediction (the column) into an `i64` matrix,
/// as scikit-learn's `confusion_matrix` does with `labels=range(classes)`. The two have any
/// dtypes, though floats must be whole, and one shape once axes of length 1 are dropped.
///
/// ```
/// use twinops::{ConfusionOptions, View, confusion_matrix};
///
/// let labels = View::from_slice(&[0u8, 1, 1, 255], &[4])?;
/// let predictions = View::from_slice(&[0i64, 1, 0, 1], &[4])?;
/// let options = ConfusionOptions::new().classes(2).ignore_label(255);
/// assert_eq!(confusion_matrix(&labels, &predictions, options)?.to_vec::<i64>()?, [1, 0, 1, 1]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::ShapeMismatch`], [`Error::LabelOutOfRange`], and [`Error::InvalidArgument`] for a float
/// that is not whole, no classes, or no sample to infer them from.
pub fn confusion_matrix<'a>(
    labels: impl AsRef<Tensor>,
    predictions: impl AsRef<Tensor>,
    options: impl Into<ConfusionOptions<'a>>,
) -> Result<Tensor> {
    let (labels, predictions) = (labels.as_ref(), predictions.as_ref());
    let options = options.into();
    let partners = Partners::of(labels, predictions, &options)?;
    let request = Request::new(labels, &partners, options)?;
    let (device, shape) = (labels.device(), request.shape());
    let usage = matrix_usage(shape[0], labels.len());
    let mut out = Tensor::unfilled_for(usage, OP, device, request.dtypes()[0], &shape)?;
    match device.gpu() {
        _ if out.dtype().is_float() => {
            weighted::run(&request, Target::New(out.view_mut(), SCRATCH_BYTES))
        }
        Some(gpu) => gpu::run(gpu, &request, out.view_mut()),
        // It holds zeros already, and the pages without samples stay untouched.
        None => cpu::run(&request, Table::of(out.view_mut())),
    }?;
    Ok(out)
}

/// As [`confusion_matrix`], but overwrites `out`. In place of `i64` it may be `i32`, if no data of
/// that size and dtype could overflow that.
///
/// ```
/// use twinops::{View, ViewMut, confusion_matrix_into};
///
/// let labels = View::from_slice(&[false, true, true], &[3])?;
/// let predictions = View::from_slice(&[0u8, 0, 1], &[3])?;
/// let mut matrix = [0i32; 4];
/// confusion_matrix_into(&labels, &predictions, 2, ViewMut::from_slice(&mut matrix, &[2, 2])?)?;
/// assert_eq!(matrix, [1, 0, 1, 1]);
/// # Ok::<(), twinops::Error>(())
/// ```
pub fn confusion_matrix_into<'a, 'b>(
    labels: impl AsRef<Tensor>,
    predictions: impl AsRef<Tensor>,
    options: impl Into<ConfusionOptions<'a>>,
    out: impl Into<ViewMut<'b>>,
) -> Result<()> {
    let (labels, predictions) = (labels.as_ref(), predictions.as_ref());
    let options = options.into();
    let partners = Partners::of(labels, predictions, &options)?;
    let (request, out) = (Request::new(labels, &partners, options)?, out.into());
    out.check(OP, labels.device(), request.dtypes(), &request.shape())?;
    let largest_weight = match request.weights.map(Tensor::dtype) {
        None | Some(DType::Bool) => 1,
        Some(dtype) => u64::MAX >> (64 - 8 * dtype.size()),
    };
    counts::check_capacity(OP, &out, labels.len(), largest_weight)?;
    let inputs = [labels, predictions].into_iter().chain(request.weights);
    out.write_apart_from(OP, inputs, |mut out| {
        counts::fill_contiguous(OP, &mut out, |mut out| match labels.device().gpu() {
            gpu if out.dtype().is_float() => {
                gpu.is_none().then(|| Table::cleared(out.view_mut()));
                weighted::run(&request, Target::New(out, SCRATCH_BYTES))
            }
            Some(gpu) => gpu::run(gpu, &request, out),
            None => cpu::run(&request, Table::cleared(out)),
        })
    })
}

/// A large matrix is sparse unless the samples outnumber its pages.
fn matrix_usage(classes: usize, samples: usize) -> Usage {
    const LARGE_CELLS: usize = 1 << 22;
    const CELLS_PER_PAGE: usize = 512;
    // Most samples fall on the diagonal.
    const SAMPLES_PER_PAGE: usize = 16;
    let cells = classes * classes;
    let is_sparse = cells > LARGE_CELLS && samples / SAMPLES_PER_PAGE < cells / CELLS_PER_PAGE;
    if is_sparse { Usage::Sparse } else { Usage::Dense }
}

/// The predictions and weights, in the shape of their labels, and the tables that rename the samples.
struct Partners<'a> {
    predictions: View<'a>,
    weights: Option<View<'a>>,
    given_predictions: &'a Tensor,
    renamer: Option<Renamer>,
}

impl<'a> Partners<'a> {
    fn of(
        labels: &Tensor,
        predictions: &'a Tensor,
        options: &ConfusionOptions<'a>,
    ) -> Result<Self> {
        let matched = |partner: &'a Tensor, rule| {
            labels.device().check_same(OP, partner.device())?;
            beside(OP, rule, labels, partner)
        };
        Ok(Self {
            predictions: matched(predictions, ONE_SHAPE)?,
            weights: options
                .weights
                .map(|weights| matched(weights, ONE_WEIGHT_EACH))
                .transpose()?,
            given_predictions: predictions,
            renamer: Renamer::new(OP, options, labels.device())?,
        })
    }
}

/// A call whose arguments have been checked.
struct Request<'a> {
    labels: &'a Tensor,
    predictions: &'a Tensor,
    weights: Option<&'a Tensor>,
    renamer: Option<&'a Renamer>,
    classes: Classes,
    refuses: Refuses,
    origin: Origin<'a>,
}

impl<'a> Request<'a> {
    fn new(labels: &'a Tensor, partners: &'a Partners, options: ConfusionOptions) -> Result<Self> {
        let (predictions, infers) = (&*partners.predictions, options.classes.is_none());
        let shapes = [labels, partners.given_predictions].map(|input| &input.layout.shape);
        let mut request = Self {
            labels,
            predictions,
            weights: partners.weights.as_deref(),
            renamer: partners.renamer.as_ref(),
            classes: options.classes_of(OP, labels.dtype(), partners.renamer.as_ref())?,
            refuses: Refuses::of(options.skip_out_of_range && !infers, [labels, predictions]),
            origin: Origin { op: OP, batch: None, shapes },
        };
        if infers {
            request.classes.count = match labels.device().gpu() {
                Some(gpu) => gpu::count_classes(gpu, &request),
                None => cpu::count_classes(&request),
            }?;
            // That pass has met every stray.
            request.refuses = Refuses::Nothing;
        }
        if request.classes.count == 0 {
            return Err(Error::invalid(
                OP,
                "there is no sample to infer the classes from; give their number",
            ));
        }
        Ok(request)
    }

    fn shape(&self) -> [usize; 2] {
        [self.classes.count as usize; 2]
    }

    /// The dtypes that the matrix may have, the default first.
    fn dtypes(&self) -> &'static [DType] {
        if self.weights.is_some_and(|w| w.dtype().is_float()) {
            &[DType::F64]
        } else {
            counts::DTYPES
        }
    }

    /// The labels, predictions and weights.
    fn samples(&self) -> Space<3> {
        let operands = [Some(self.labels), Some(self.predictions), self.weights];
        Space::of(self.labels.shape(), operands).in_memory_order()
    }

    fn in_range(&self) -> Check<InClasses> {
        let renaming = self.renamer.map(|renamer| (renamer, [0, 1]));
        self.origin.check(self.classes, self.refuses, [self.labels, self.predictions], renaming)
    }

    /// For kernels, if the samples are renamed.
    fn renamings(&self) -> Option<[Renaming; 2]> {
        let (renamer, inputs) = (self.renamer?, [self.labels, self.predictions]);
        Some([0, 1].map(|k| renamer.on(inputs[k].device(), k, inputs[k].dtype())))
    }

    /// For twins: what the value of a label or a prediction stands for.
    fn renamings_on_cpu(&self) -> [Option<renamer::HostRenaming<'a>>; 2] {
        let inputs = [self.labels, self.predictions];
        [0, 1].map(|k| self.renamer.map(|renamer| renamer.on_cpu(k, inputs[k].dtype())))
    }
}
