//! Maps, several ignored labels and the column for misses, against a count by hand.

use super::counts;
use crate::launches::launched_by;
use crate::support::{assert_refused, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    Average, ConfusionAccumulator, ConfusionOptions, DType, Device, Result, Score, Tensor, astype,
    confusion_matrix,
};

pub fn trials() -> Vec<Trial> {
    let mut trials = on_each(
        Target::ALL,
        "evaluation",
        named![
            renamed_labels_of_any_dtype_are_counted,
            renamed_scores_are_counted_in_each_layout,
            renamed_strays_are_reported_and_taken_back,
            renamed_values_do_not_alias,
            renamed_classes_that_are_ignored_have_no_scores,
        ],
    );
    trials.extend(on_each(Target::CARDS, "evaluation", named![renaming_takes_no_more_launches]));
    let on_cpu = named![renaming_that_cannot_work_is_refused, renamed_masks_count_by_pattern];
    trials.extend(on_each(&[Target::Cpu], "evaluation", on_cpu));
    trials
}

const LABEL_MAP: &[(i64, i64)] = &[(0, 255), (1, 0), (100, 1), (101, -100), (102, 2)];
const PREDICTION_MAP: &[(i64, i64)] = &[(0, 2), (2, 255), (103, 0)];
const IGNORED: &[i64] = &[255, -100, 104];

fn options(classes: usize) -> ConfusionOptions<'static> {
    let mapped = ConfusionOptions::from(classes).label_map(LABEL_MAP);
    mapped.prediction_map(PREDICTION_MAP).ignore_labels(IGNORED).outside_as_miss(true)
}

fn draw(len: usize, classes: usize, others: &[i64]) -> Vec<i64> {
    let mut rng = fastrand::Rng::with_seed(others.len() as u64);
    let values = Vec::from_iter((0..classes as i64).chain(others.iter().copied()));
    (0..len).map(|_| values[rng.usize(..values.len())]).collect()
}

fn by_hand(classes: usize, labels: &[i64], predictions: &[i64], weight: i64) -> Vec<i64> {
    let through = |map: &[(i64, i64)], value| {
        map.iter().find(|pair| pair.0 == value).map_or(value, |pair| pair.1)
    };
    let mut cells = vec![0; (classes + 1).pow(2)];
    for (&label, &prediction) in labels.iter().zip(predictions) {
        let (row, column) = (through(LABEL_MAP, label), through(PREDICTION_MAP, prediction));
        if !IGNORED.contains(&row) {
            cells[row as usize * (classes + 1) + classes.min(column as usize)] += weight;
        }
    }
    cells
}

fn typed(device: &Device, values: &[i64], dtype: DType) -> Result<Tensor> {
    astype(vector(&Device::cpu(), values)?, dtype)?.to_device(device)
}

fn renamed_labels_of_any_dtype_are_counted(device: &Device) -> Verdict {
    use DType::*;
    for (classes, dtype) in [(3, U8), (5, I8), (19, I32), (50, F16), (90, U64), (300, I64)] {
        let labels = draw(1003, classes, &[100, 101, 102, 104]);
        let predictions = draw(1003, classes, &[103, 127]);
        let (x, y) = (typed(device, &labels, dtype)?, typed(device, &predictions, dtype)?);
        let mut totals = ConfusionAccumulator::new(device, options(classes))?;
        totals.update(&x, &y)?;
        totals.update(&x, typed(&Device::cpu(), &predictions, dtype)?)?;
        let twice = by_hand(classes, &labels, &predictions, 2);
        assert!(counts(&totals)? == twice, "{classes} classes of {dtype}");

        for weights in [I16, F32] {
            let weights = typed(device, &[2; 1003], weights)?;
            let mut totals = ConfusionAccumulator::new(device, options(classes))?;
            totals.update_weighted(&x, &y, &weights)?;
            let at_once = confusion_matrix(&x, &y, options(classes).weights(&weights))?;
            for sums in [totals.counts()?, at_once] {
                let sums = astype(sums.to_device(&Device::cpu())?, I64)?.to_vec::<i64>()?;
                assert!(sums == twice, "{classes} classes of {dtype} by {}", weights.dtype());
            }
        }
    }
    Ok(())
}

fn renamed_masks_count_by_pattern(device: &Device) -> Verdict {
    let (labels, predictions) = (draw(1 << 18, 19, &[100, 101, 255]), draw(1 << 18, 19, &[200]));
    let [x, y] = [&labels, &predictions].map(|values| typed(device, values, DType::U8));
    let found = confusion_matrix(x?, y?, options(19))?.to_vec::<i64>()?;
    assert_eq!(found, by_hand(19, &labels, &predictions, 1));
    Ok(())
}

fn renamed_scores_are_counted_in_each_layout(device: &Device) -> Verdict {
    for (classes, shape) in [(4, [2, 6, 37]), (4, [203, 3, 1]), (60, [41, 105, 1])] {
        let [images, scored, pixels] = shape;
        let labels = draw(images * pixels, classes, &[100, 101, -100]);
        let argmaxes = draw(images * pixels, scored, &[]);
        let mut scores = vec![0f32; images * scored * pixels];
        for (sample, &argmax) in argmaxes.iter().enumerate() {
            scores[(sample / pixels * scored + argmax as usize) * pixels + sample % pixels] = 1.0;
        }
        let scores = Tensor::from_vec(scores, &shape)?;
        for (dtype, label_dtype) in [(DType::F16, DType::I8), (DType::F64, DType::F32)] {
            let mut totals = ConfusionAccumulator::new(device, options(classes))?;
            let x = typed(device, &labels, label_dtype)?;
            let scores = astype(&scores, dtype)?.to_device(device)?;
            totals.update_scores(x.reshape(&[images, pixels])?, &scores, 1)?;
            assert!(counts(&totals)? == by_hand(classes, &labels, &argmaxes, 1), "{shape:?}");
        }
    }
    Ok(())
}

fn renamed_strays_are_reported_and_taken_back(device: &Device) -> Verdict {
    let options = ConfusionOptions::from(2).label_map(&[(7, 1), (8, 9)]);
    let mut totals = ConfusionAccumulator::new(device, options.prediction_map(&[(5, 0), (6, 3)]))?;
    let good = [vector(device, &[7, 0])?, vector(device, &[5, 1])?];
    totals.update(&good[0], &good[1])?;
    for (labels, predictions, words) in [
        ([7, 8], [5, 5], "9 at position [1] of the labels"),
        ([7, 2], [5, 5], "2 at position [1] of the labels"),
        ([7, 7], [6, 5], "3 at position [0] of the predictions"),
    ] {
        let update = totals.update(vector(device, &labels)?, vector(device, &predictions)?);
        assert_refused(update.and_then(|()| totals.counts()), "label_out_of_range", words);
    }
    let scores = tensor(device, &[0f32, 1.0, 1.0, 0.0], &[2, 2])?;
    let update = totals.update_scores(vector(device, &[7, 8])?, scores, 1);
    assert_refused(update.and_then(|()| totals.counts()), "label_out_of_range", "batch 4");
    assert_eq!(counts(&totals)?, [0, 1, 1, 0]);

    // A fraction is more likely a score than a prediction that missed.
    for options in [options, options.skip_out_of_range(true)] {
        let fraction = vector(device, &[1.0, 0.5])?;
        let matrix = confusion_matrix(&good[0], fraction, options.outside_as_miss(true));
        assert_refused(matrix, "invalid_argument", "0.5 at position [1]");
    }
    Ok(())
}

fn renamed_values_do_not_alias(device: &Device) -> Verdict {
    let options = ConfusionOptions::from(2).label_map(&[(-1, 1)]).skip_out_of_range(true);
    let zeros = vector(device, &[0u8; 3])?;
    let count =
        |labels: Tensor, options| confusion_matrix(labels, &zeros, options)?.to_vec::<i64>();
    assert_eq!(count(vector(device, &[u64::MAX, 0, 1 << 32])?, options)?, [1, 0, 0, 0]);
    assert_eq!(count(vector(device, &[255u8, 0, 0])?, options)?, [2, 0, 0, 0]);
    assert_eq!(count(vector(device, &[-1i8, 0, 0])?, options)?, [2, 0, 1, 0]);
    let no_data = options.skip_out_of_range(false).ignore_label(u32::MAX).ignore_labels(&[9]);
    assert_eq!(count(vector(device, &[u32::MAX, 9, 1])?, no_data)?, [0, 0, 1, 0]);
    Ok(())
}

fn renamed_classes_that_are_ignored_have_no_scores(device: &Device) -> Verdict {
    let options = ConfusionOptions::from(4).ignore_labels(&[0, 3]).outside_as_miss(true);
    let mut totals = ConfusionAccumulator::new(device, options)?;
    totals.update(vector(device, &[0, 1, 1, 2, 2, 3])?, vector(device, &[1, 1, 77, 2, 0, 2])?)?;
    let copy = ConfusionAccumulator::from_counts(device, options, totals.counts()?)?;
    totals.merge(&copy)?;
    let metrics = totals.metrics()?;
    let overlaps = metrics.per_class(Score::IoU).into_iter().map(|it| (!it.is_nan()).then_some(it));
    assert_eq!(Vec::from_iter(overlaps), [None, Some(0.5), Some(0.5), None, None]);
    assert_eq!((totals.classes(), metrics.mean(Score::IoU, Average::Macro)), (4, 0.5));
    let without_misses = ConfusionAccumulator::new(device, 5)?;
    assert_refused(totals.merge(&without_misses), "invalid_argument", "column for misses");
    Ok(())
}

fn renaming_takes_no_more_launches(device: &Device) -> Verdict {
    let labels = vector(device, &[1i32; 64])?;
    let launches = |options| {
        let mut totals = ConfusionAccumulator::new(device, options)?;
        let (update, kernels) = launched_by(|| totals.update(&labels, &labels));
        update.map(|()| kernels.len())
    };
    assert_eq!(launches(options(3))?, launches(3.into())?);
    Ok(())
}

fn renaming_that_cannot_work_is_refused(device: &Device) -> Verdict {
    let (two, labels) = (ConfusionOptions::from(2), vector(device, &[0])?);
    for (options, words) in [
        (two.label_map(&[(3, 0), (3, 1)]), "renames 3 both to 0 and to 1"),
        (two.prediction_map(&[(i64::MIN, 0)]), "the prediction map renames -9223372036854775808"),
        (two.ignore_labels(&[1 << 30, 1 << 40]), "only one ignored label"),
        (ConfusionOptions::new().outside_as_miss(true), "need the number of classes"),
    ] {
        assert_refused(confusion_matrix(&labels, &labels, options), "invalid_argument", words);
    }
    for (options, scored, words) in [
        (two.prediction_map(&[(2, 0)]), 4, "the prediction 3 would be no class"),
        (two.outside_as_miss(true), 1, "its length must be 2 to"),
    ] {
        let scores = Tensor::zeros(device, DType::F32, &[1, scored])?;
        let update = ConfusionAccumulator::new(device, options)?.update_scores(&labels, scores, 1);
        assert_refused(update, "invalid_argument", words);
    }
    Ok(())
}
