//! `classifier`: the exact areas, and those of each accumulator that judges scores.

use crate::registry::{Entries, Entry};
use crate::{Arguments, Draw, Op, Tensors};
use serde::{Deserialize, Serialize};
use twinops::{
    Areas, Average, Curve, CurveAccumulator, DType, ReliabilityAccumulator, Result, ScoreKind,
    Tensor, TopKAccumulator,
};

inventory::submit!(Entries(|| vec![Entry::new(Classifier, 60)]));

struct Classifier;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Metric {
    Areas,
    MicroAreas,
    Curve,
    StreamedAreas,
    TopK,
    Reliability { bins: usize, logits: bool },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    metric: Metric,
}

fn of_areas(classes: Vec<Areas>) -> Vec<f64> {
    let areas = classes.into_iter().flat_map(|class| [class.roc_auc, class.average_precision]);
    areas.flat_map(|area| [area.lower, area.value, area.upper]).collect()
}

impl Op for Classifier {
    type Params = Params;

    fn name(&self) -> &str {
        "classifier"
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        use Metric::*;
        let (bins, logits) = (draw.between(1, 256), draw.one_in(3));
        let metric = draw.pick(&[
            Areas,
            Areas,
            MicroAreas,
            Curve,
            StreamedAreas,
            TopK,
            Reliability { bins, logits },
        ]);
        let (size, dtype) = (draw.size(), draw.dtype(|_| true));
        // Each class has a table, or for 64-bit scores a sort, of its own.
        let most = if matches!(metric, StreamedAreas) || dtype.size() == 8 { 4 } else { 2000 };
        let classes = if matches!(metric, TopK) || draw.one_in(2) {
            draw.between(2, size.clamp(2, most))
        } else {
            1
        };
        let shape = &[size / classes, classes][..if classes == 1 { 1 } else { 2 }];
        let is_one_of_many = classes > 1 && (matches!(metric, TopK) || !draw.one_in(3));
        let label_type = if draw.one_in(2) { DType::I64 } else { draw.dtype(|_| true) };
        let (label_shape, end) = if is_one_of_many { (&shape[..1], classes) } else { (shape, 2) };
        let label_shape = draw.rarely_wrong(label_shape);
        let mut labels = draw.array(label_type, &label_shape, |draw| draw.below(end) as f64);
        if draw.one_in(20) {
            draw.plant(&mut labels, &mut |draw, _| draw.nasty(label_type));
        }
        let scores = match matches!(metric, Reliability { logits: false, .. }) || draw.one_in(3) {
            true => draw.array(dtype, shape, |draw| (draw.fraction() * 1.2 - 0.1).clamp(0.0, 1.0)),
            false => draw.any_array(dtype, shape),
        };
        (Params { metric }, Arguments::new().input("labels", labels).input("scores", scores))
    }

    fn run(&self, params: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let (labels, scores) = (&tensors["labels"], &tensors["scores"]);
        let reals = |counts: &[u64]| counts.iter().map(|&count| count as f64).collect::<Vec<_>>();
        let values = match params.metric {
            Metric::Areas => of_areas(twinops::class_areas(labels, scores)?),
            Metric::MicroAreas => of_areas(vec![twinops::areas(labels, scores, Average::Micro)?]),
            Metric::Curve => {
                let Curve { thresholds, true_positives, false_positives, .. } =
                    twinops::curve(labels, scores)?;
                [thresholds, reals(&true_positives), reals(&false_positives)].concat()
            }
            Metric::StreamedAreas => {
                let mut seen = CurveAccumulator::new(tensors.device());
                seen.update(labels, scores)?;
                of_areas(seen.class_areas()?)
            }
            Metric::TopK => {
                let mut seen = TopKAccumulator::new();
                seen.update(labels, scores)?;
                reals(seen.counts())
            }
            Metric::Reliability { bins, logits } => {
                let mut seen = ReliabilityAccumulator::new(
                    bins,
                    if logits { ScoreKind::Logits } else { ScoreKind::Probabilities },
                )?;
                seen.update(labels, scores)?;
                seen.diagram()
                    .into_iter()
                    .flat_map(|bin| [bin.count as f64, bin.confidence, bin.accuracy])
                    .collect()
            }
        };
        let len = values.len();
        Ok(vec![Tensor::from_vec(values, &[len])?.to_device(tensors.device())?])
    }

    fn validate(&self, _: &Params, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["labels", "scores"], &[])
    }
}
