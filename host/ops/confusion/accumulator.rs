//! A confusion matrix that takes batch after batch.

use super::batch::{Batch, OP, labels_for};
use super::labels::{Origin, beside};
use super::renamer::Renamer;
use super::{
    ConfusionOptions, Metrics, MetricsOptions, ONE_WEIGHT_EACH, Request, matrix_usage, weighted,
};
use crate::checks::CheckQueue;
use crate::common::totals::{Resident, State, Totals};
use crate::{DType, Device, Error, Result, Tensor};
use parking_lot::Mutex;
use std::fmt;

/// A confusion matrix that stays on its device and takes batch after batch. Its counts are those
/// of [`confusion_matrix`](crate::confusion_matrix) over all the batches together.
///
/// ```
/// use twinops::{Average, ConfusionAccumulator, Device, Score, View};
///
/// let mut totals = ConfusionAccumulator::new(&Device::best(), 2)?;
/// let labels = View::from_slice(&[0u8, 1], &[2])?;
/// let predictions = View::from_slice(&[0i64, 0], &[2])?;
/// totals.update(&labels, &predictions)?;
/// let scores = View::from_slice(&[0.9f32, 0.1, 0.2, 0.8], &[2, 2])?;
/// totals.update_scores(&labels, &scores, 1)?;
///
/// assert_eq!(totals.counts()?.to_vec::<i64>()?, [2, 0, 1, 1]);
/// assert_eq!(totals.metrics()?.mean(Score::Recall, Average::Macro), 0.75);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Waiting
/// An update on a GPU is queued and returns. Only the 1,024th since the last read waits, as does a
/// batch from the CPU that is large enough to be streamed in several chunks.
///
/// # Bad batches
/// A batch with a label or prediction that is no class counts nothing, and is reported once, as
/// [`Error::LabelOutOfRange`] with the number of the batch, or for a fraction as
/// [`Error::InvalidArgument`]. On the CPU the update itself does so.
/// On a GPU, each [`counts`](Self::counts), [`metrics`](Self::metrics) or [`merge`](Self::merge)
/// reports the earliest that has not been reported, and does its work once there is none.
///
/// ```
/// use twinops::{ConfusionAccumulator, Device, Error, View};
///
/// let mut totals = ConfusionAccumulator::new(&Device::best(), 2)?;
/// let (good, bad) = (View::from_slice(&[0, 1], &[2])?, View::from_slice(&[0, 7], &[2])?);
/// totals.update(&good, &good)?;
/// let error = totals.update(&bad, &good).and_then(|()| totals.counts()).unwrap_err();
/// assert!(matches!(error, Error::LabelOutOfRange { batch: Some(1), label: 7, .. }));
/// assert_eq!(totals.counts()?.to_vec::<i64>()?, [1, 0, 0, 1]);
/// # Ok::<(), twinops::Error>(())
/// ```
pub struct ConfusionAccumulator {
    totals: Totals,
    /// What `renamer` does not hold.
    options: ConfusionOptions<'static>,
    renamer: Option<Renamer>,
    scoring: MetricsOptions,
    /// The updates so far, the refused ones too, so that a batch's number is its place in a loop.
    batches: u64,
    checks: Mutex<CheckQueue>,
}

impl ConfusionAccumulator {
    /// A matrix of zeros on `device`. The options must give the classes, and no weights.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] for other options, and [`Error::OutOfMemory`].
    pub fn new<'a>(device: &Device, options: impl Into<ConfusionOptions<'a>>) -> Result<Self> {
        let given = options.into();
        let ConfusionOptions { classes, weights, skip_out_of_range, outside_as_miss, .. } = given;
        if classes.is_none() {
            return Err(Error::invalid(OP, "the number of classes must be given"));
        }
        if weights.is_some() {
            return Err(Error::invalid(
                OP,
                "an accumulator takes no weights here; give them to update_weighted",
            ));
        }
        let count = given.class_limit(OP)?;
        let side = count as usize + usize::from(outside_as_miss);
        let totals = Totals::zeros(OP, device, &[side; 2], matrix_usage(side, 0))?;
        let renamer = Renamer::new(OP, &given, device)?;
        let unscored = given.ignored().chain(outside_as_miss.then_some(count.into()));
        let scoring = MetricsOptions::new().ignore_labels(unscored);
        let options = ConfusionOptions {
            classes,
            ignore_label: given.ignored().next(),
            skip_out_of_range,
            outside_as_miss,
            ..ConfusionOptions::new()
        };
        Ok(Self { totals, options, renamer, scoring, batches: 0, checks: Mutex::default() })
    }

    /// Goes on from a copy of `counts`, an `i64` or `i32` matrix on any device. Workers can thus sum
    /// their [`counts`](Self::counts) by any means.
    ///
    /// ```
    /// use twinops::{ConfusionAccumulator, Device, View};
    ///
    /// let summed = View::from_slice(&[5i64, 1, 0, 2], &[2, 2])?;
    /// let totals = ConfusionAccumulator::from_counts(&Device::best(), 2, &summed)?;
    /// assert_eq!(totals.metrics()?.accuracy(), 0.875);
    /// # Ok::<(), twinops::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`new`](Self::new), [`Error::ShapeMismatch`] unless there is a row and a column for
    /// each class, and [`Error::InvalidArgument`] for another dtype, a negative count, or counts
    /// whose sum does not fit an `i64`.
    pub fn from_counts<'a>(
        device: &Device,
        options: impl Into<ConfusionOptions<'a>>,
        counts: impl AsRef<Tensor>,
    ) -> Result<Self> {
        let mut accumulator = Self::new(device, options)?;
        let side = accumulator.totals.shape()[0];
        accumulator.totals.load(counts.as_ref(), &[side; 2], &[])?;
        Ok(accumulator)
    }

    /// Counts a batch. The two are as for [`confusion_matrix`](crate::confusion_matrix). Each is on
    /// this device or on the CPU, from where it is streamed in bounded memory.
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`], [`Error::InvalidArgument`] for a tensor on another GPU,
    /// and on the CPU a [bad batch](Self#bad-batches). Should another failure come when part of the
    /// batch has been counted, every call but [`reset`](Self::reset) is refused from then on.
    pub fn update(
        &mut self,
        labels: impl AsRef<Tensor>,
        predictions: impl AsRef<Tensor>,
    ) -> Result<()> {
        self.take([labels.as_ref(), predictions.as_ref()], None)
    }

    /// As [`update`](Self::update), with each prediction the argmax of `scores` along `class_axis`.
    /// As in NumPy that is the first NaN, or else the first maximum. The scores have any dtype, and
    /// without that axis the shape of the labels. On a GPU no predictions are stored.
    ///
    /// # Errors
    /// As for `update`, and [`Error::InvalidArgument`] unless the axis is as long as the classes.
    /// With a prediction map or misses it may have another length, if every argmax has a column.
    pub fn update_scores(
        &mut self,
        labels: impl AsRef<Tensor>,
        scores: impl AsRef<Tensor>,
        class_axis: usize,
    ) -> Result<()> {
        self.take([labels.as_ref(), scores.as_ref()], Some(class_axis))
    }

    /// As [`update`](Self::update), with a weight for each sample. The sums stay exact over all batches and
    /// merges, and are rounded when they are read. Every batch must have weights, of one dtype. On a
    /// GPU, even a bad first batch fixes that. Inputs on the CPU are copied to a GPU whole.
    ///
    /// A cell takes 120 bytes more, or 576 for `f64` weights and 56 for ints.
    ///
    /// # Errors
    /// As for `update`, and [`Error::InvalidArgument`] after a batch with other weights or none.
    pub fn update_weighted(
        &mut self,
        labels: impl AsRef<Tensor>,
        predictions: impl AsRef<Tensor>,
        weights: impl AsRef<Tensor>,
    ) -> Result<()> {
        let (given, predictions) = (labels.as_ref(), predictions.as_ref());
        self.batches += 1;
        let origin = Origin {
            op: OP,
            batch: Some(self.batches - 1),
            shapes: [given, predictions].map(|input| &input.layout.shape),
        };
        let labels = labels_for(given, predictions, None, self.classes(), None)?;
        let weights = beside(OP, ONE_WEIGHT_EACH, &labels, weights.as_ref())?;
        self.check_usable()?;
        let [labels, predictions, weights] =
            [&*labels, predictions, &weights].map(|input| Resident::on(OP, self.device(), input));
        let (labels, predictions, weights) = (labels?, predictions?, weights?);
        let batch = Batch::new(
            origin,
            [&labels, &predictions],
            None,
            &self.options,
            self.renamer.as_ref(),
        )?;
        let request = Request { weights: Some(&weights), ..batch.request() };
        self.totals.add_weighted(labels.len(), Some(weights.dtype()), |_, sums, is_partial| {
            weighted::accumulate(
                &request,
                sums.expect("there are weights"),
                self.checks.get_mut(),
                is_partial,
            )
        })
    }

    #[doc(hidden)]
    pub fn state(&self) -> Result<State> {
        self.settled().and_then(|_| self.totals.state())
    }

    #[doc(hidden)]
    pub fn restore(&mut self, state: &State) -> Result<()> {
        self.totals.restore(state)
    }

    /// The matrix, if it is one of weights.
    fn sums(&self) -> Result<Option<Tensor>> {
        self.settled()?;
        self.totals.sums()?.map(|sums| sums.rounded(DType::F64, self.totals.shape())).transpose()
    }

    fn take(&mut self, inputs: [&Tensor; 2], class_axis: Option<usize>) -> Result<()> {
        self.batches += 1;
        let shapes = inputs.map(|input| &input.layout.shape);
        let origin = Origin { op: OP, batch: Some(self.batches - 1), shapes };
        let labels =
            labels_for(inputs[0], inputs[1], class_axis, self.classes(), self.renamer.as_ref())?;
        let batch = Batch::new(
            origin,
            [&labels, inputs[1]],
            class_axis,
            &self.options,
            self.renamer.as_ref(),
        )?;
        self.check_usable()?;
        self.totals.add(batch.labels.len(), |matrix, is_partial| {
            batch.count(matrix, self.checks.get_mut(), is_partial)
        })
    }

    /// Adds the counts of `other`, which may be on any device. Waits for the updates of both.
    /// Their ignored labels and maps may differ, as for two data sets. This one keeps its own.
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`] if their classes differ, [`Error::InvalidArgument`] if only one has
    /// a column for misses, a [bad batch](Self#bad-batches) of either, or [`Error::OutOfMemory`]. Nothing is added then.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.totals.shape() != other.totals.shape() {
            let rule = "the matrices must have one shape";
            return Err(Error::shapes(OP, rule, self.totals.shape(), other.totals.shape()));
        }
        if self.options.outside_as_miss != other.options.outside_as_miss {
            return Err(Error::invalid(OP, "only one of the two has a column for misses"));
        }
        self.settled()?;
        other.settled()?;
        self.totals.merge(&other.totals)
    }

    /// Starts again from zeros and from batch 0. Bad batches that were not reported are forgotten. If
    /// the earlier batches had weights, later ones need them too.
    ///
    /// # Errors
    /// If the driver fails.
    pub fn reset(&mut self) -> Result<()> {
        self.check_usable()?;
        self.batches = 0;
        self.checks.get_mut().clear();
        self.totals.reset()
    }

    /// A copy of the matrix, on this device, with a row for each true label. It is `i64`, or `f64` with
    /// float weights. Waits for the updates.
    ///
    /// # Errors
    /// A [bad batch](Self#bad-batches), or [`Error::OutOfMemory`].
    pub fn counts(&self) -> Result<Tensor> {
        self.sums()?.map_or_else(|| self.totals.cells()?.to_contiguous(), Ok)
    }

    /// As [`counts`](Self::counts), but gives up the matrix itself, without a copy.
    ///
    /// # Errors
    /// A [bad batch](Self#bad-batches).
    pub fn into_counts(self) -> Result<Tensor> {
        self.sums()?.map_or_else(|| self.totals.into_cells(), Ok)
    }

    /// The metrics of the counts so far, in which an ignored label's class and the column for misses
    /// have no scores. Waits for the device.
    ///
    /// # Errors
    /// As for [`counts`](Self::counts).
    pub fn metrics(&self) -> Result<Metrics> {
        let options = self.scoring.clone();
        Metrics::with_options(self.sums()?.as_ref().unwrap_or(self.totals.cells()?), options)
    }

    /// The device that holds the counts.
    pub fn device(&self) -> &Device {
        self.totals.device()
    }

    /// The number of classes, without the column for misses.
    pub fn classes(&self) -> usize {
        self.totals.shape()[0] - usize::from(self.options.outside_as_miss)
    }

    fn check_usable(&self) -> Result<()> {
        Ok(self.device().gpu().map_or(Ok(()), |gpu| gpu.check_usable())?)
    }

    /// The totals, once every bad batch has been reported.
    fn settled(&self) -> Result<&Tensor> {
        self.check_usable()?;
        let matrix = self.totals.cells()?;
        self.checks.lock().next_failure().map(|()| matrix)
    }
}

impl fmt::Debug for ConfusionAccumulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{OP}({} classes on {})", self.classes(), self.device())
    }
}
