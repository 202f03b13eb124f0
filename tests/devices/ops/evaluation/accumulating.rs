//! Updates, reads, merges and refusals.

use super::counts;
use crate::support::{assert_refused, assert_works, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    ConfusionAccumulator, ConfusionOptions, DType, Device, Result, Tensor, defer_checks,
};

pub fn trials() -> Vec<Trial> {
    let anywhere = named![
        batches_add_up_until_a_reset,
        bad_arguments_are_refused,
        absurd_classes_are_refused,
        counts_never_wrap,
        a_bad_batch_from_the_cpu_counts_nothing,
    ];
    let queued = named![each_read_reports_one_bad_batch, tensors_on_another_gpu_are_refused];
    let mut trials = on_each(Target::ALL, "evaluation", anywhere);
    trials.extend(on_each(Target::CARDS, "evaluation", queued));
    let quick = &[Target::Tiny, Target::Gpu];
    trials.extend(on_each(quick, "evaluation", named![a_full_queue_loses_no_error]));
    trials
}

fn update(totals: &mut ConfusionAccumulator, labels: &[i32], predictions: &[u8]) -> Result<()> {
    let device = totals.device().clone();
    totals.update(vector(&device, labels)?, vector(&device, predictions)?)
}

fn batches_add_up_until_a_reset(device: &Device) -> Verdict {
    let mut totals = ConfusionAccumulator::new(device, 2)?;
    assert_eq!((totals.device(), totals.classes()), (device, 2));
    update(&mut totals, &[0, 1, 1], &[0, 0, 1])?;
    let earlier = totals.counts()?;
    update(&mut totals, &[], &[])?;
    defer_checks(|| update(&mut totals, &[1], &[0]))?;
    totals.update_scores(tensor(device, &[false], &[])?, vector(device, &[1u8, 200])?, 0)?;
    assert_eq!((counts(&totals)?, earlier.to_vec::<i64>()?), (vec![1, 1, 2, 1], vec![1, 0, 1, 1]));

    assert_eq!(update(&mut totals, &[5], &[0]).is_err(), device.is_cpu());
    totals.reset()?;
    assert_eq!(counts(&totals)?, [0; 4]);
    let result = update(&mut totals, &[6], &[0]).and_then(|()| counts(&totals));
    assert_refused(result, "label_out_of_range", "6 at position [0] of the labels of batch 0");
    Ok(())
}

fn bad_arguments_are_refused(device: &Device) -> Verdict {
    let zeros = |dtype, shape: &[usize]| Tensor::zeros(device, dtype, shape).unwrap();
    let (ints, fractions) = (zeros(DType::I32, &[3]), vector(device, &[0.0, 0.5f32, 1.0])?);
    let new = |options| ConfusionAccumulator::new(device, options);
    assert_refused(new(ConfusionOptions::new()), "invalid_argument", "classes must be given");
    assert_refused(new(ConfusionOptions::from(2).weights(&ints)), "invalid_argument", "no weights");

    let mut totals = new(2.into())?;
    let scores = zeros(DType::F16, &[3, 2]);
    let result = totals.update(&ints, &fractions).and_then(|()| totals.counts());
    assert_refused(
        result,
        "invalid_argument",
        "of the predictions of batch 0 is not a whole number",
    );
    assert_refused(totals.update(&ints, zeros(DType::U8, &[4])), "shape_mismatch", "[3] and [4]");
    let result = totals.update_scores(&fractions, &scores, 1).and_then(|()| totals.counts());
    assert_refused(result, "invalid_argument", "of the labels of batch 2 is not a whole number");
    let words = "[3, 2], have the length 3 on the class axis 0, but there are 2 classes";
    assert_refused(totals.update_scores(&ints, &scores, 0), "invalid_argument", words);
    for axis in [2, usize::MAX] {
        let words = format!("[3, 2], have no axis {axis}");
        assert_refused(totals.update_scores(&ints, &scores, axis), "invalid_argument", &words);
    }
    let result = totals.update_scores(zeros(DType::I32, &[3, 2]), &scores, 1);
    assert_refused(result, "shape_mismatch", "[3, 2] and [3, 2]");
    assert_refused(totals.merge(&new(3.into())?), "shape_mismatch", "[2, 2] and [3, 3]");
    assert_eq!(counts(&totals)?, [0; 4]);

    let rebuild = |counts: &Tensor| ConfusionAccumulator::from_counts(device, 2, counts);
    assert_refused(rebuild(&zeros(DType::I64, &[4])), "shape_mismatch", "[4] and [2, 2]");
    assert_refused(rebuild(&zeros(DType::F64, &[2, 2])), "invalid_argument", "not f64");
    let negative = tensor(device, &[1, 2, -3, -4], &[2, 2])?;
    assert_refused(rebuild(&negative), "invalid_argument", "-3 at position [1, 0]");
    Ok(())
}

fn absurd_classes_are_refused(device: &Device) -> Verdict {
    for classes in [0, 1_000_000_000, usize::MAX] {
        let result = ConfusionAccumulator::new(device, classes);
        assert_refused(result, "invalid_argument", &format!("classes, not {classes}"));
    }
    let (classes, one) = (1 << 23, vector(device, &[1i64])?);
    assert_refused(ConfusionAccumulator::new(device, classes), "out_of_memory", "no room");
    let vast = one.broadcast_to(&[classes; 2])?;
    let result = ConfusionAccumulator::from_counts(device, classes, &vast);
    assert_refused(result, "out_of_memory", "no room");
    assert_refused(twinops::Metrics::of(&vast), "out_of_memory", "no room");
    assert_works(device)
}

fn counts_never_wrap(device: &Device) -> Verdict {
    let rebuild = |cells: [i64; 4]| {
        ConfusionAccumulator::from_counts(device, 2, tensor(device, &cells, &[2, 2])?)
    };
    let too_many = |result| assert_refused(result, "invalid_argument", "more than an i64");
    let mut totals = rebuild([i64::MAX - 1, 0, 0, 0])?;
    update(&mut totals, &[0], &[0])?;
    too_many(update(&mut totals, &[0], &[0]));
    too_many(totals.merge(&rebuild([1, 0, 0, 0])?));
    too_many(rebuild([i64::MAX, 0, 0, 1]).map(drop));
    assert_eq!(counts(&totals)?, [i64::MAX, 0, 0, 0]);
    Ok(())
}

/// On the tiny card these batches are streamed in many chunks.
fn a_bad_batch_from_the_cpu_counts_nothing(device: &Device) -> Verdict {
    const SHAPE: [usize; 2] = [3, 5000];
    let ones = Tensor::from_vec(vec![1i64; 15_000], &SHAPE)?;
    let mut bad = vec![0i64; 15_000];
    (bad[12_345], bad[14_000]) = (2, -1);
    let bad = Tensor::from_vec(bad, &SHAPE)?;
    let scores = Tensor::from_vec([0.5f32, 0.25].repeat(15_000), &[3, 5000, 2])?;
    let (ones_there, bad_there) = (ones.to_device(device)?, bad.to_device(device)?);

    let mut totals = ConfusionAccumulator::new(device, 2)?;
    totals.update(&ones, &ones)?;
    totals.update_scores(&ones_there, &scores, 2)?;
    let batches = [
        (&bad, &ones, "labels"),
        (&ones_there, &bad, "predictions"),
        (&ones, &bad_there, "predictions"),
        (&bad, &scores, "labels"),
        (&bad_there, &scores, "labels"),
    ];
    for (batch, (labels, others, input)) in (2..).zip(batches) {
        let result = match others.dtype() {
            DType::F32 => totals.update_scores(labels, others, 2),
            _ => totals.update(labels, others),
        };
        assert_eq!(result.is_err(), device.is_cpu());
        let words = format!("2 at position [2, 2345] of the {input} of batch {batch} is outside");
        assert_refused(result.and_then(|()| counts(&totals)), "label_out_of_range", &words);
        assert_eq!(counts(&totals)?, [0, 0, 15_000, 15_000]);
    }
    Ok(())
}

fn each_read_reports_one_bad_batch(device: &Device) -> Verdict {
    let mut totals = ConfusionAccumulator::new(device, 2)?;
    for label in [0, 7, 1, 8, 9, -1] {
        update(&mut totals, &[1, label], &[1, 0])?;
    }
    assert_works(device)?;
    let mut sum = ConfusionAccumulator::new(&Device::cpu(), 2)?;
    let reported = |result: Result<()>, label, batch| {
        let words = format!("{label} at position [1] of the labels of batch {batch} is");
        assert_refused(result, "label_out_of_range", &words);
    };
    reported(totals.counts().map(drop), 7, 1);
    reported(totals.metrics().map(drop), 8, 3);
    reported(sum.merge(&totals), 9, 4);
    reported(totals.merge(&sum), -1, 5);
    sum.merge(&totals)?;
    assert_eq!(counts(&sum)?, [1, 0, 1, 2]);
    Ok(())
}

fn a_full_queue_loses_no_error(device: &Device) -> Verdict {
    const BAD_TURNS: [usize; 4] = [0, 1023, 1024, 1099];
    let mut totals = ConfusionAccumulator::new(device, 1)?;
    for turn in 0..1100 {
        update(&mut totals, &[0, 0], &[0, BAD_TURNS.contains(&turn).into()])?;
    }
    for turn in BAD_TURNS {
        assert_refused(totals.counts(), "label_out_of_range", &format!("of batch {turn} is"));
    }
    assert_eq!(counts(&totals)?, [2 * 1096]);
    // Dropped with its alarm raised, which the next op must not inherit.
    update(&mut totals, &[3], &[0])?;
    drop(totals);
    assert_works(device)
}

fn tensors_on_another_gpu_are_refused(device: &Device) -> Verdict {
    let labels = vector(device, &[0])?;
    for other in [Device::cpu(), Target::Tiny.open(0)?] {
        let result = ConfusionAccumulator::new(&other, 2)?.update(&labels, &labels);
        assert_refused(result, "invalid_argument", "two devices");
    }
    Ok(())
}
