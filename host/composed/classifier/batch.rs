//! Labels and scores in the three shapes that classifiers give, and what may be wrong with them.

use crate::copy::describe;
use crate::layout::unravel;
use crate::ops::bincount;
use crate::ops::classifier::{Slotted, ranks};
use crate::{
    BinaryOp, DType, Error, Result, Tensor, View, argmax, astype, broadcast, max, min_max,
};

const MOST_CLASSES: usize = 1 << 23;

pub(super) struct Batch<'a> {
    pub op: &'static str,
    /// As they were given.
    given: [&'a Tensor; 2],
    /// The labels as ints, if they were floats.
    whole: Option<Tensor>,
    /// `[samples, classes]`.
    pub scores: View<'a>,
    /// Whether a label is a class. Otherwise there is a 0 or 1 for each score.
    pub is_one_of_many: bool,
}

impl<'a> Batch<'a> {
    pub fn new(op: &'static str, labels: &'a Tensor, scores: &'a Tensor) -> Result<Self> {
        scores.device().check_same(op, labels.device())?;
        scores
            .device()
            .gpu()
            .map_or(Ok(()), |gpu| gpu.check_not_capturing("a classifier's metric"))?;
        let (shape, is_one_of_many) = match (labels.shape(), scores.shape()) {
            (&[n] | &[n, 1], &[m] | &[m, 1]) if n == m => ([n, 1], false),
            (&[n] | &[n, 1], &[m, classes @ (2..)]) if n == m => ([n, classes], true),
            (own, &[n, classes @ (2..)]) if own == [n, classes] => ([n, classes], false),
            (labels, scores) => {
                let rule = "labels [n] need scores [n] or [n, classes], and labels [n, classes] scores of that shape";
                return Err(Error::shapes(op, rule, labels, scores));
            }
        };
        if shape[1] > MOST_CLASSES {
            return Err(Error::invalid(
                op,
                format!("{} classes are past the limit of {MOST_CLASSES}", shape[1]),
            ));
        }
        let whole = labels.dtype().is_float().then(|| astype(labels, DType::I32)).transpose()?;
        let batch = Self {
            op,
            given: [labels, scores],
            whole,
            scores: scores.reshape(&shape)?,
            is_one_of_many,
        };
        if let Some(whole) = &batch.whole {
            let last = if is_one_of_many { shape[1] as i32 - 1 } else { 1 };
            let nearest =
                broadcast(BinaryOp::Minimum, broadcast(BinaryOp::Maximum, whole, 0)?, last)?;
            let is_bad = broadcast(BinaryOp::NotEqual, nearest, labels)?;
            refuse_first(op, "label", labels, &is_bad, &batch.label_rule())?;
        }
        Ok(batch)
    }

    pub fn classes(&self) -> usize {
        self.scores.shape()[1]
    }

    /// `[samples, 1]` or `[samples, classes]`.
    pub fn labels(&self) -> Result<View<'_>> {
        let columns = if self.is_one_of_many { 1 } else { self.classes() };
        self.whole.as_ref().unwrap_or(self.given[0]).reshape(&[self.scores.shape()[0], columns])
    }

    fn label_rule(&self) -> String {
        if self.is_one_of_many {
            format!("is not a class from 0 to {}", self.classes() - 1)
        } else {
            "is not 0 or 1".into()
        }
    }

    /// Refuses the first bad label, or else the first NaN.
    pub fn check(&self) -> Result<()> {
        let ([labels, scores], last) =
            (self.given, if self.is_one_of_many { self.classes() - 1 } else { 1 });
        check_within(self.op, "label", labels, [0.0, last as f64], &self.label_rule())?;
        check_within(
            self.op,
            "score",
            scores,
            [f64::NEG_INFINITY, f64::INFINITY],
            "has no place in an order",
        )
    }

    /// The error behind a bad label or score that a pass has met.
    pub fn refusal(&self) -> Error {
        self.check().err().unwrap_or_else(|| Error::changed(self.op))
    }

    /// Lends `work` the scores of some classes, with their slots. `is_pooled` makes them all one class. With
    /// several classes, the batch must have been checked.
    pub fn slotted<T>(
        &self,
        classes: std::ops::Range<usize>,
        is_pooled: bool,
        work: impl FnOnce(Slotted<'_>) -> Result<T>,
    ) -> Result<T> {
        let (op, labels, scores) =
            (self.op, self.labels()?, &*self.scores.slice(1, classes.clone(), 1)?);
        let numbers = |numbers: Vec<i32>| {
            Tensor::from_vec(numbers, &[classes.len()])?.to_device(scores.device())
        };
        let own = (self.is_one_of_many)
            .then(|| {
                broadcast(
                    BinaryOp::Equal,
                    &labels,
                    numbers(classes.clone().map(|class| class as i32).collect())?,
                )
            })
            .transpose()?;
        let positives = match &own {
            Some(own) => own.view(),
            None => labels.slice(1, classes.clone(), 1)?,
        };
        if is_pooled || classes.len() == 1 {
            return work(Slotted { op, scores, slots: &positives, classes: 1 });
        }
        let slots = (astype(&positives, DType::Bool)?
            + numbers((0..classes.len() as i32).map(|class| 2 * class).collect())?)?;
        work(Slotted { op, scores, slots: &slots, classes: classes.len() })
    }

    /// How many classes come before each sample's own, and how many samples have each such rank.
    pub fn ranks(&self) -> Result<(Tensor, Tensor)> {
        if !self.is_one_of_many {
            let [labels, scores] = self.given.map(Tensor::shape);
            return Err(Error::shapes(
                self.op,
                "it needs labels [n] and scores [n, classes]",
                labels,
                scores,
            ));
        }
        let ranks =
            ranks(self.op, &*self.labels()?.reshape(&self.scores.shape()[..1])?, &self.scores)?;
        let counts =
            bincount::count(&ranks, None, self.classes())?.ok_or_else(|| self.refusal())?;
        Ok((ranks, counts))
    }

    /// Refuses the first score that is no probability.
    pub fn check_probabilities(&self) -> Result<()> {
        check_within(
            self.op,
            "score",
            self.given[1],
            [0.0, 1.0],
            "is not a probability; if the scores are logits, say so",
        )
    }
}

/// Refuses the first element of `x` that is NaN or outside the limits.
fn check_within(
    op: &'static str,
    name: &str,
    x: &Tensor,
    [low, high]: [f64; 2],
    rule: &str,
) -> Result<()> {
    if min_max(x)?.range().is_none_or(|(least, greatest)| least >= low && greatest <= high) {
        return Ok(());
    }
    let wide = astype(x, DType::F64)?;
    let inside = (broadcast(BinaryOp::GreaterEqual, &wide, low)?
        & broadcast(BinaryOp::LessEqual, &wide, high)?)?;
    refuse_first(op, name, x, &(!inside)?, rule)
}

fn refuse_first(
    op: &'static str,
    name: &str,
    x: &Tensor,
    is_bad: &Tensor,
    rule: &str,
) -> Result<()> {
    if x.is_empty() || !max(is_bad, ..)?.to_scalar::<bool>()? {
        return Ok(());
    }
    let position = unravel(x.shape(), argmax(is_bad, ..)?.to_scalar::<i64>()? as usize);
    let element = position
        .iter()
        .enumerate()
        .try_fold(x.view(), |view, (axis, &at)| view.slice(axis, at..=at, 1))?;
    let bits = element.to_bytes()?.into_iter().rfold(0, |bits, byte| bits << 8 | u64::from(byte));
    Err(Error::invalid(
        op,
        format!("the {name} {} at position {position:?} {rule}", describe(x.dtype(), bits, None)),
    ))
}
