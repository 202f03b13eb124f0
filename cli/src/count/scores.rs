//! A classifier's metrics: exact if its scores are few enough to sort, and else within bounds.

use crate::device::place;
use crate::progress;
use crate::report::Judged;
use anyhow::{Context, Result};
use twinops::{
    BinaryOp, Curve, CurveAccumulator, Device, ReliabilityAccumulator, ScoreKind, Tensor,
    TopKAccumulator, broadcast, class_areas, curve,
};

const MOST_SORTED: usize = 1 << 27;
const SCORES_IN_A_PART: usize = 1 << 22;
/// More classes than this get one pooled curve.
const MOST_CURVES: usize = 10;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub labels: &'a Tensor,
    /// Of one or two axes.
    pub scores: &'a Tensor,
    pub reliability: Option<(usize, ScoreKind)>,
    pub has_curves: bool,
}

impl Request<'_> {
    /// Whether each sample has one class, and a score for each of several.
    pub fn is_one_of_many(self) -> bool {
        let shape = self.scores.shape();
        matches!(shape, &[_, classes] if classes > 1) && self.labels.shape() != shape
    }

    pub fn judge(self, device: &Device) -> Result<Judged> {
        self.judge_sorting_up_to(MOST_SORTED, device)
    }

    fn judge_sorting_up_to(self, most: usize, device: &Device) -> Result<Judged> {
        let Self { labels, scores, .. } = self;
        let (samples, classes) = (scores.shape()[0], scores.shape().get(1).copied().unwrap_or(1));
        let is_one_of_many = self.is_one_of_many();
        let mut top_k = is_one_of_many.then(TopKAccumulator::new);
        let mut reliability = self
            .reliability
            .map(|(bins, kind)| ReliabilityAccumulator::new(bins, kind))
            .transpose()?;
        let mut count = |labels: &Tensor, scores: &Tensor| {
            top_k.iter_mut().try_for_each(|seen| seen.update(labels, scores))?;
            reliability.iter_mut().try_for_each(|seen| seen.update(labels, scores))
        };
        let drawn: Vec<_> = match classes {
            _ if !self.has_curves => Vec::new(),
            ..=MOST_CURVES => (0..classes).map(Some).collect(),
            _ => vec![None],
        };
        // Shapes that do not match are refused whole.
        let (areas, curves): (_, twinops::Result<Vec<Curve>>) = if scores.len() <= most
            || labels.shape().first() != Some(&samples)
        {
            let (labels, scores) = (&*place(labels, device)?, &*place(scores, device)?);
            let areas = class_areas(labels, scores)?;
            count(labels, scores)?;
            let of = |class: &Option<usize>| match class.filter(|_| classes > 1) {
                None => curve(labels, scores),
                Some(class) if is_one_of_many => curve(
                    broadcast(BinaryOp::Equal, labels, class as i64)?,
                    scores.slice(1, class..=class, 1)?,
                ),
                Some(class) => {
                    curve(labels.slice(1, class..=class, 1)?, scores.slice(1, class..=class, 1)?)
                }
            };
            (areas, drawn.iter().map(of).collect())
        } else {
            let (mut seen, step) =
                (CurveAccumulator::new(device), SCORES_IN_A_PART.div_ceil(classes));
            let progress = progress::bar("counting", (scores.len() * scores.dtype().size()) as u64);
            for first in (0..samples).step_by(step) {
                let [labels, scores] =
                    [labels, scores].map(|x| x.slice(0, first..samples.min(first + step), 1));
                let (labels, scores) = (labels?, scores?);
                let (labels, scores) = (&*place(&labels, device)?, &*place(&scores, device)?);
                seen.update(labels, scores)
                    .and_then(|()| count(labels, scores))
                    .with_context(|| format!("counting from sample {first}"))?;
                progress.inc((scores.len() * scores.dtype().size()) as u64);
            }
            (seen.class_areas()?, drawn.iter().map(|&class| seen.curve(class)).collect())
        };
        let curves = drawn.into_iter().zip(curves?).collect();
        Judged::new(device.clone(), samples, areas, top_k, reliability, curves)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_many_to_sort_are_streamed() -> Result<()> {
        let labels = Tensor::from_vec(vec![0, 1, 1], &[3])?;
        let scores = Tensor::from_vec(
            [0.5, 0.5, 0.25, 0.75, 1.0, 0.0].map(twinops::f16::from_f32).to_vec(),
            &[3, 2],
        )?;
        let request = Request {
            labels: &labels,
            scores: &scores,
            reliability: Some((2, ScoreKind::Probabilities)),
            has_curves: true,
        };
        let [sorted, streamed] =
            [6, 5].map(|most| request.judge_sorting_up_to(most, &Device::cpu()));
        let parts =
            |it: Judged| format!("{:.12?}", (it.areas, it.top_k, it.reliability, it.curves));
        assert_eq!(parts(sorted?), parts(streamed?));
        Ok(())
    }
}
