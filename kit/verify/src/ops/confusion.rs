//! `confusion_matrix`

use super::common::labels::{Classes, MOST_CLASSES, Rules, matching};
use super::common::terms::weights;
use crate::registry::{Entries, Entry};
use crate::shrink::fewer;
use crate::{Arguments, Array, Draw, Op, Tensors, Tolerance};
use twinops::{ConfusionOptions, DType, Result, Tensor, ViewMut};

inventory::submit!(Entries(|| vec![Entry::new(Confusion, 130)]));

struct Confusion;

impl Op for Confusion {
    type Params = Classes;

    fn name(&self) -> &str {
        "confusion_matrix"
    }

    fn draw(&self, draw: &mut Draw) -> (Classes, Arguments) {
        let (shape, is_inferred) = (draw.any_shape(), draw.one_in(4));
        let rules = Rules::draw(draw, is_inferred);
        let [labels, predictions] = rules.labels_and_predictions(draw, &shape);
        let mut arguments =
            Arguments::new().input("labels", labels).input("predictions", predictions);
        if draw.one_in(3) {
            let shape = matching(draw, &shape);
            arguments = arguments.input("weights", weights(draw, &shape));
        }
        let result_dtype = match arguments.get("weights") {
            Some(weights) if weights.dtype.is_float() => DType::F64,
            Some(weights) if weights.dtype.size() > 2 => DType::I64,
            _ => draw.count_dtype(),
        };
        (rules.classes, arguments.output(result_dtype))
    }

    fn run(&self, classes: &Classes, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let (labels, predictions) = (&tensors["labels"], &tensors["predictions"]);
        Ok(vec![twinops::confusion_matrix(labels, predictions, options(classes, tensors))?])
    }

    fn tolerance(&self, classes: &Classes, arguments: &Arguments, matrix: &Array) -> Tolerance {
        let Some(weights) = arguments.get("weights").filter(|w| w.dtype.is_float()) else {
            return Tolerance::default();
        };
        let count = matrix.bits.len().isqrt() as i128;
        let term = |(sample, weight): (Option<[i128; 2]>, f64)| {
            let [label, prediction] = sample?;
            let is_counted = (0..count).contains(&label) && (0..count).contains(&prediction);
            is_counted.then(|| ((label * count + prediction) as usize, weight))
        };
        let terms = samples(classes, arguments).zip(weights.values()).filter_map(term);
        Tolerance { sums_are_for_files: true, ..Tolerance::default().any_sum_order(terms) }
    }

    fn simpler(&self, classes: &Classes, arguments: &Arguments) -> Vec<(Classes, Arguments)> {
        let unweighted = arguments.get("weights").map(|_| arguments.clone().without("weights"));
        let with_count =
            |count| (Classes { num_classes: Some(count), ..*classes }, arguments.clone());
        let smaller = classes.num_classes.into_iter().flat_map(fewer).map(with_count);
        unweighted.map(|arguments| (*classes, arguments)).into_iter().chain(smaller).collect()
    }

    fn validate(&self, _: &Classes, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["labels", "predictions"], &["weights"])
    }

    fn output_shape(&self, classes: &Classes, arguments: &Arguments) -> Option<Vec<usize>> {
        Some(vec![classes.num_classes.unwrap_or_else(|| classes_seen(classes, arguments)); 2])
    }

    fn run_into(
        &self,
        classes: &Classes,
        tensors: &Tensors,
        out: ViewMut<'_>,
    ) -> Result<Vec<Tensor>> {
        let (labels, predictions) = (&tensors["labels"], &tensors["predictions"]);
        twinops::confusion_matrix_into(labels, predictions, options(classes, tensors), out)?;
        Ok(Vec::new())
    }
}

fn options<'a>(classes: &Classes, tensors: &'a Tensors) -> ConfusionOptions<'a> {
    tensors.get("weights").map_or(classes.options(), |weights| classes.options().weights(weights))
}

/// The label and prediction of each sample, unless it is ignored.
fn samples(classes: &Classes, arguments: &Arguments) -> impl Iterator<Item = Option<[i128; 2]>> {
    let pairs = arguments["labels"].ints().zip(arguments["predictions"].ints());
    pairs.map(|pair| (Some(pair.0) != classes.ignore_label).then(|| pair.into()))
}

fn classes_seen(classes: &Classes, arguments: &Arguments) -> usize {
    let seen = samples(classes, arguments).flatten().flatten();
    let valid = seen.filter(|class| (0..MOST_CLASSES).contains(class));
    valid.max().map_or(0, |class| class as usize + 1)
}
