//! The metrics of a confusion matrix.

use super::sparse::SparseCells;
use crate::{DType, Error, Result, Tensor};
use std::collections::BTreeSet;
use std::fmt;

/// A measure of how well one class is predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Score {
    /// The share of its predictions that are right. Undefined if it is never predicted.
    Precision,
    /// The share of its samples that are found. Undefined if it has none.
    Recall,
    /// Twice the hits, over its samples plus its predictions.
    F1,
    /// Intersection over union, or the Jaccard index.
    IoU,
    /// The Dice coefficient, which is F1 under the name that segmentation gives it.
    Dice,
}

/// How a [`Score`] is taken over all the classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Average {
    /// The mean over the classes for which it is defined.
    Macro,
    /// The score of all the classes' hits and misses together.
    Micro,
    /// As `Macro`, with each class weighted by its [support](Metrics::support).
    Weighted,
}

/// What sums to 1 in a [normalised](Metrics::normalized) matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Normalize {
    /// Each row: the samples of a true label.
    True,
    /// Each column: the samples with one prediction.
    Predicted,
    /// The whole matrix.
    All,
}

/// What [`Metrics`] must know beyond the matrix.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MetricsOptions {
    ignored: BTreeSet<i128>,
}

impl MetricsOptions {
    /// Every class is scored.
    pub fn new() -> Self {
        Self::default()
    }

    /// If one of these labels is a class, that class has no scores and enters no mean, as with
    /// scikit-learn's `labels=` set to the others. A sample that is predicted as it is still a miss.
    #[must_use]
    pub fn ignore_labels(mut self, labels: impl IntoIterator<Item: Into<i128>>) -> Self {
        self.ignored = labels.into_iter().map(Into::into).collect();
        self
    }
}

/// The metrics of a confusion matrix, equal to scikit-learn's with `labels=range(classes)` and
/// `zero_division=nan`. A score that is undefined for a class is NaN, and is left out of means.
///
/// ```
/// use twinops::{Average, Metrics, Score, View};
///
/// // Class 2 is neither a label nor a prediction.
/// let matrix = View::from_slice(&[3i64, 1, 0, 0, 1, 0, 0, 0, 0], &[3, 3])?;
/// let metrics = Metrics::of(&matrix)?;
/// assert_eq!(metrics.accuracy(), 0.8);
/// assert_eq!(metrics.per_class(Score::IoU)[..2], [0.75, 0.5]);
/// assert!(metrics.per_class(Score::IoU)[2].is_nan());
/// assert_eq!(metrics.mean(Score::IoU, Average::Macro), 0.625);
/// # Ok::<(), twinops::Error>(())
/// ```
#[derive(Clone)]
pub struct Metrics {
    cells: SparseCells,
    classes: Vec<Outcomes>,
    ignored: BTreeSet<usize>,
}

/// The samples that concern a class, or all classes.
#[derive(Clone, Copy, Default)]
struct Outcomes {
    hits: f64,
    /// Its samples that were taken for another class.
    misses: f64,
    /// Other samples that were taken for it.
    false_alarms: f64,
}

impl Outcomes {
    fn labelled(self) -> f64 {
        self.hits + self.misses
    }

    fn predicted(self) -> f64 {
        self.hits + self.false_alarms
    }

    fn plus(self, other: Self) -> Self {
        Self {
            hits: self.hits + other.hits,
            misses: self.misses + other.misses,
            false_alarms: self.false_alarms + other.false_alarms,
        }
    }

    fn score(self, score: Score) -> f64 {
        match score {
            Score::Precision => ratio(self.hits, self.predicted()),
            Score::Recall => ratio(self.hits, self.labelled()),
            Score::F1 | Score::Dice => ratio(2.0 * self.hits, self.labelled() + self.predicted()),
            Score::IoU => ratio(self.hits, self.labelled() + self.false_alarms),
        }
    }
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { f64::NAN } else { part / whole }
}

impl Metrics {
    /// Reads a square matrix of `i64`, `i32` or `f64`, with a row for each true label, from any
    /// device. Waits for that device.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] for any other tensor, and [`Error::OutOfMemory`].
    pub fn of(matrix: impl AsRef<Tensor>) -> Result<Self> {
        Self::with_options(matrix, MetricsOptions::new())
    }

    /// As [`of`](Self::of), for a matrix that was counted with an ignored label.
    ///
    /// ```
    /// use twinops::{Average, Metrics, MetricsOptions, Score, View};
    ///
    /// // One sample of class 1 was predicted as the void class, 0.
    /// let matrix = View::from_slice(&[0i64, 0, 0, 1, 1, 0, 0, 0, 2], &[3, 3])?;
    /// let metrics = Metrics::with_options(&matrix, MetricsOptions::new().ignore_labels([0]))?;
    /// assert_eq!(metrics.mean(Score::IoU, Average::Macro), 0.75);
    /// # Ok::<(), twinops::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for that.
    pub fn with_options(matrix: impl AsRef<Tensor>, options: MetricsOptions) -> Result<Self> {
        let matrix = matrix.as_ref();
        let refuse = |reason| Err(Error::invalid("Metrics::of", reason));
        let side = match *matrix.shape() {
            [rows, columns] if rows == columns && rows > 0 => rows,
            ref shape => {
                return refuse(format!("the matrix must be square and not empty, not {shape:?}"));
            }
        };
        let cells = match matrix.dtype() {
            DType::F64 => SparseCells::of(matrix, |cell: f64| cell),
            DType::I64 => SparseCells::of(matrix, |cell: i64| cell as f64),
            DType::I32 => SparseCells::of(matrix, |cell: i32| cell.into()),
            dtype => return refuse(format!("the matrix must be i64, i32 or f64, not {dtype}")),
        }?;
        let mut classes = vec![Outcomes::default(); side];
        for (position, cell) in cells.in_use() {
            let (label, prediction) = (position / side, position % side);
            if label == prediction {
                classes[label].hits = cell;
            } else {
                classes[label].misses += cell;
                classes[prediction].false_alarms += cell;
            }
        }
        let ignored = options.ignored.into_iter().filter_map(|label| label.try_into().ok());
        Ok(Self { cells, classes, ignored: ignored.filter(|&class| class < side).collect() })
    }

    /// The share of the samples that are predicted rightly. NaN with no samples.
    pub fn accuracy(&self) -> f64 {
        self.overall().score(Score::Recall)
    }

    /// Cohen's kappa. NaN with no samples, or if labels and predictions are all of one class.
    pub fn kappa(&self) -> f64 {
        ratio(self.covariance(), self.unlike_pairs(Outcomes::labelled, Outcomes::predicted))
    }

    /// The Matthews correlation coefficient. NaN with no samples. As in scikit-learn, it is 0 if
    /// the labels or the predictions are all of one class.
    pub fn matthews(&self) -> f64 {
        let variance = |count| self.unlike_pairs(count, count);
        match variance(Outcomes::labelled) * variance(Outcomes::predicted) {
            0.0 if self.overall().labelled() != 0.0 => 0.0,
            variances => ratio(self.covariance(), variances.sqrt()),
        }
    }

    /// The samples that have each class as their true label.
    pub fn support(&self) -> Vec<f64> {
        self.classes.iter().map(|class| class.labelled()).collect()
    }

    /// Each class's score. That of an ignored class is NaN.
    pub fn per_class(&self, score: Score) -> Vec<f64> {
        let score_of = |(number, class): (usize, &Outcomes)| match self.ignored.contains(&number) {
            true => f64::NAN,
            false => class.score(score),
        };
        self.classes.iter().enumerate().map(score_of).collect()
    }

    /// The score over all classes. NaN with no samples.
    pub fn mean(&self, score: Score, average: Average) -> f64 {
        let weighted_by = |weight: fn(Outcomes) -> f64| {
            let terms = self.scored().map(|class| (class.score(score), weight(class)));
            let defined = terms.filter(|(score, _)| !score.is_nan());
            let [sum, weights] = defined.fold([0.0; 2], |[sum, weights], (score, weight)| {
                [sum + score * weight, weights + weight]
            });
            (weights != 0.0).then(|| sum / weights)
        };
        match average {
            Average::Micro if self.ignored.is_empty() => self.overall().score(score),
            Average::Micro => self.scored().fold(Outcomes::default(), Outcomes::plus).score(score),
            Average::Macro => weighted_by(|_| 1.0).unwrap_or(f64::NAN),
            // Precision may be defined only for classes with no support, which then weigh alike.
            Average::Weighted => {
                weighted_by(Outcomes::labelled).unwrap_or_else(|| self.mean(score, Average::Macro))
            }
        }
    }

    /// The matrix, row by row, divided by its sums. As in scikit-learn, a row, column or matrix
    /// with no samples stays zeros.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn normalized(&self, over: Normalize) -> Result<Vec<f64>> {
        let (side, total) = (self.classes.len(), self.overall().labelled());
        self.cells.to_vec(|position, cell| {
            let sum = match over {
                Normalize::True => self.classes[position / side].labelled(),
                Normalize::Predicted => self.classes[position % side].predicted(),
                Normalize::All => total,
            };
            if sum == 0.0 { 0.0 } else { cell / sum }
        })
    }

    /// The matrix itself, row by row.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    #[doc(hidden)]
    pub fn matrix(&self) -> Result<Vec<f64>> {
        self.cells.to_vec(|_, cell| cell)
    }

    /// The classes that enter means.
    fn scored(&self) -> impl Iterator<Item = Outcomes> {
        let is_scored = |(number, _): &(usize, _)| !self.ignored.contains(number);
        self.classes.iter().copied().enumerate().filter(is_scored).map(|(_, class)| class)
    }

    fn overall(&self) -> Outcomes {
        let sum = |part: fn(&Outcomes) -> f64| self.classes.iter().map(part).sum();
        let (hits, misses) = (sum(|class| class.hits), sum(|class| class.misses));
        Outcomes { hits, misses, false_alarms: misses }
    }

    /// The sum of `a` of one class times `b` of another. Taking the pairs of one class from the
    /// squared total would give the same, but leaves only rounding error if a class has nearly all.
    fn unlike_pairs(&self, a: fn(Outcomes) -> f64, b: fn(Outcomes) -> f64) -> f64 {
        let step = |[pairs, earlier_a, earlier_b]: [f64; 3], &class| {
            let (a, b) = (a(class), b(class));
            [pairs + (a * earlier_b + b * earlier_a), earlier_a + a, earlier_b + b]
        };
        self.classes.iter().fold([0.0; 3], step)[0]
    }

    /// How many fewer errors there are than chance would make, times the number of samples.
    fn covariance(&self) -> f64 {
        let overall = self.overall();
        self.unlike_pairs(Outcomes::labelled, Outcomes::predicted)
            - overall.misses * overall.labelled()
    }
}

impl fmt::Debug for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Metrics({} classes, accuracy {})", self.classes.len(), self.accuracy())
    }
}
