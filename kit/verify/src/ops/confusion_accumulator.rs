//! `ConfusionAccumulator`. A batch is `labels` with either `predictions` or `scores`.

use super::common::batches::{self, Merge, Portion};
use super::common::labels::{Classes, OutOfRange, Rules, matching};
use super::common::renaming::Renaming;
use crate::draw::MOST_AXES;
use crate::registry::{Entries, Entry};
use crate::shrink::fewer;
use crate::{Arguments, Array, Draw, Op, Tensors};
use serde::{Deserialize, Serialize};
use twinops::{ConfusionAccumulator, DType, Error, Result, Tensor};

inventory::submit!(Entries(|| vec![Entry::new(Accumulator, 45)]));

struct Accumulator;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    num_classes: usize,
    out_of_range: Option<OutOfRange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ignore_label: Option<i128>,
    #[serde(skip_serializing_if = "Option::is_none")]
    renaming: Option<Renaming>,
    /// One for each batch: `None` if it has predictions.
    class_axes: Vec<Option<usize>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    merge: Option<Merge>,
}

/// What the accumulators refused, and then went on counting.
#[derive(Default)]
struct Errors {
    /// The batch, 0 for its labels or 1 for its predictions, the row-major position, and the low 64
    /// bits of the value.
    bad_batches: Vec<[i64; 4]>,
    /// The words of each `invalid_argument`, as a fractional label is.
    refusals: Vec<String>,
}

impl Errors {
    /// Returns an error that ends the case.
    fn note(&mut self, error: Error, first_batch: usize, tensors: &Tensors) -> Result<()> {
        match &error {
            Error::LabelOutOfRange { batch: Some(batch), input, position, label, .. } => {
                let batch = first_batch + *batch as usize;
                let lens = tensors[&batches::name(input, batch)].shape();
                let at =
                    position.iter().zip(lens).fold(0, |outer, (index, len)| outer * len + index);
                let side = (*input != "labels").into();
                self.bad_batches.push([batch as i64, side, at as i64, *label as i64]);
            }
            Error::InvalidArgument { .. } => self.refusals.push(format!("{error}\n")),
            _ => return Err(error),
        }
        Ok(())
    }

    fn into_tensors(mut self) -> Result<[Tensor; 2]> {
        // A GPU finds a bad argument before the bad data of earlier batches.
        self.refusals.sort();
        let (rows, text) = (self.bad_batches, self.refusals.concat());
        Ok([
            Tensor::from_vec(rows.concat(), &[rows.len(), 4])?,
            Tensor::from_bytes(text.as_bytes(), DType::U8, &[text.len()])?,
        ])
    }
}

impl Params {
    fn names(&self, batch: usize) -> [String; 2] {
        let other = if self.class_axes[batch].is_some() { "scores" } else { "predictions" };
        ["labels", other].map(|input| batches::name(input, batch))
    }
}

impl Op for Accumulator {
    type Params = Params;
    const RESULTS: &[&str] = &["result", "bad_batches", "refusals"];

    fn name(&self) -> &str {
        "confusion_accumulator"
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let (rules, count) = (Rules::draw(draw, false), batches::draw_count(draw));
        let mut params = Params {
            num_classes: rules.count,
            out_of_range: rules.classes.out_of_range,
            ignore_label: rules.classes.ignore_label,
            renaming: draw.one_in(3).then(|| Renaming::draw(draw, rules.count)),
            class_axes: Vec::new(),
            merge: batches::draw_merge(draw, count),
        };
        let mut arguments = Arguments::new();
        for batch in 0..count {
            let (inputs, class_axis) = draw_batch(draw, &rules, count);
            params.class_axes.push(class_axis);
            for (name, array) in params.names(batch).iter().zip(inputs) {
                arguments = batches::add(draw, arguments, name, array);
            }
        }
        (params, arguments)
    }

    fn run(&self, params: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let (first, second) =
            batches::split(params.merge, params.class_axes.len(), tensors.device());
        let mut errors = Errors::default();
        let mut totals = accumulate(&first, params, tensors, &mut errors)?;
        if let Some(second) = second {
            totals.merge(&accumulate(&second, params, tensors, &mut errors)?)?;
        }
        let [bad_batches, refusals] = errors.into_tensors()?;
        Ok(vec![totals.counts()?, bad_batches, refusals])
    }

    fn simpler(&self, params: &Params, arguments: &Arguments) -> Vec<(Params, Arguments)> {
        let count = params.class_axes.len();
        let without = |batch| {
            let mut params = params.clone();
            params.class_axes.remove(batch);
            (
                params,
                batches::without(arguments, &["labels", "predictions", "scores"], count, batch),
            )
        };
        let unmerged =
            params.merge.map(|_| (Params { merge: None, ..params.clone() }, arguments.clone()));
        let unrenamed = (params.renaming.as_ref())
            .map(|_| (Params { renaming: None, ..params.clone() }, arguments.clone()));
        let smaller = fewer(params.num_classes).into_iter();
        let smaller = smaller.map(|classes| with_classes(params, arguments, classes));
        (0..count).map(without).chain(unmerged).chain(unrenamed).chain(smaller).collect()
    }

    fn validate(&self, params: &Params, arguments: &Arguments) -> Result<(), String> {
        let names: Vec<_> = (0..params.class_axes.len()).flat_map(|b| params.names(b)).collect();
        arguments.check_tensors(&names.iter().map(String::as_str).collect::<Vec<_>>(), &[])
    }
}

/// The two inputs, and the class axis if the second is scores.
fn draw_batch(draw: &mut Draw, rules: &Rules, batches: usize) -> ([Array; 2], Option<usize>) {
    if draw.one_in(3) {
        let shape = batches::draw_shape(draw, batches);
        return (rules.labels_and_predictions(draw, &shape), None);
    }
    // Rows of classes and planes of samples have kernels of their own.
    let (rank, most) = (draw.rank().min(MOST_AXES - 1), draw.most_elements / batches / rules.count);
    let any_axis = draw.below(rank + 1);
    let class_axis = draw.pick(&[rank, rank, rank.min(1), rank.saturating_sub(1), any_axis]);
    let samples = draw.size().min(most);
    let mut shape = draw.shape(samples, rank);
    let label_shape = matching(draw, &shape);
    let labels = rules.labels(draw, &label_shape);
    shape.insert(class_axis, rules.count);
    let shape = draw.rarely_wrong(&shape);
    ([labels, scores(draw, &shape, rules.count)], Some(class_axis))
}

fn scores(draw: &mut Draw, shape: &[usize], classes: usize) -> Array {
    const TYING: [f64; 9] =
        [0.0, -0.0, 1.0, -1.0, 2.0, f64::NEG_INFINITY, f64::INFINITY, f64::NAN, -f64::NAN];
    let usual_dtypes = [DType::F16, DType::BF16, DType::F32];
    let dtype = if draw.one_in(3) { draw.dtype(|_| true) } else { draw.pick(&usual_dtypes) };
    if draw.one_in(2) {
        return draw.any_array(dtype, shape);
    }
    // About three of a sample's scores stand out.
    let usual = draw.pick(&TYING[..6]);
    draw.array(
        dtype,
        shape,
        |draw| if draw.below(classes + 2) < 3 { draw.pick(&TYING) } else { usual },
    )
}

/// The CPU reports a bad batch at its update and a GPU at a later read, so `errors` takes both.
fn accumulate(
    portion: &Portion,
    params: &Params,
    tensors: &Tensors,
    errors: &mut Errors,
) -> Result<ConfusionAccumulator> {
    let &Params { num_classes, out_of_range, ignore_label, .. } = params;
    let classes = Classes { num_classes: Some(num_classes), out_of_range, ignore_label };
    let renaming = params.renaming.clone().unwrap_or_default();
    let mut totals =
        ConfusionAccumulator::new(&portion.device, renaming.added_to(classes.options()))?;
    let mut note = |error| errors.note(error, portion.batches.start, tensors);
    for batch in portion.batches.clone() {
        let update = &mut |inputs: &[&Tensor]| match params.class_axes[batch] {
            Some(class_axis) => totals.update_scores(inputs[0], inputs[1], class_axis),
            None => totals.update(inputs[0], inputs[1]),
        };
        portion.with_inputs(tensors, &params.names(batch), update).or_else(&mut note)?;
    }
    for _ in portion.batches.clone() {
        match totals.counts() {
            Ok(_) => break,
            Err(error) => note(error)?,
        }
    }
    Ok(totals)
}

/// The same case with fewer classes, and the scores of only those.
fn with_classes(params: &Params, arguments: &Arguments, classes: usize) -> (Params, Arguments) {
    let mut arguments = arguments.clone();
    for (batch, &axis) in params.class_axes.iter().enumerate() {
        if let Some((scores, axis)) =
            arguments.inputs.get_mut(&batches::name("scores", batch)).zip(axis)
            && scores.array.shape.get(axis) > Some(&classes)
        {
            scores.array_mut().cut(axis, &(0..classes));
        }
    }
    (Params { num_classes: classes, ..params.clone() }, arguments)
}
