//! Bad arguments, bad data, and requests that are too large.

use crate::data_errors::{FIRST, SECOND, TURN, error_of, planted};
use crate::outputs::assert_could_overflow;
use crate::shortages::assert_out_of_memory;
use crate::support::{assert_refused, assert_works, tensor, vector};
use crate::target::{Target, Test, Verdict, named, on_each};
use crate::transfers::assert_needs_one_device;
use libtest_mimic::Trial;
use twinops::{
    ConfusionAccumulator, ConfusionOptions, DType, Device, Error, Metrics, Tensor,
    confusion_matrix, confusion_matrix_into,
};

pub const ABSURD: &[Test] = named![classes];

pub fn trials() -> Vec<Trial> {
    let tests = named![
        a_bad_label,
        a_bad_prediction,
        an_ignore_label_past_the_dtype_ignores_nothing,
        inputs_on_two_devices_are_refused,
        float_weights_need_a_float_output,
        counts_that_could_overflow_are_refused,
        an_i32_output_can_be_filled_to_the_brim,
        a_huge_result_is_out_of_memory
    ];
    on_each(Target::ALL, "confusion", tests)
}

fn classes(device: &Device) -> Verdict {
    let inferred = |label: u64| {
        let labels = vector(device, &[0, label])?;
        confusion_matrix(&labels, &labels, ConfusionOptions::new())
    };
    for label in [1_000_000_000, 1 << 32, u64::MAX] {
        assert_refused(inferred(label), "label_out_of_range", &format!("{label} at position [1]"));
    }
    for label in [8_000_000, 1_000_000] {
        assert_refused(inferred(label), "out_of_memory", "no room for");
    }
    let label = vector(device, &[0u8])?;
    for classes in [1_000_000_000, (1 << 32) + 2, usize::MAX] {
        let words = format!("classes, not {classes}");
        assert_refused(confusion_matrix(&label, &label, classes), "invalid_argument", &words);
        assert_refused(ConfusionAccumulator::new(device, classes), "invalid_argument", &words);
    }
    let (classes, count) = (8_000_000, vector(device, &[0i64])?);
    let counts = count.broadcast_to(&[classes; 2])?;
    for result in [
        ConfusionAccumulator::new(device, classes).map(drop),
        ConfusionAccumulator::from_counts(device, classes, &counts).map(drop),
        Metrics::of(&counts).map(drop),
    ] {
        assert_refused(result, "out_of_memory", "no room for");
    }
    assert_works(device)
}

fn a_bad_label(device: &Device) -> Verdict {
    let (labels, predictions) =
        (planted(device, [2, u64::MAX, 3])?, planted(device, [0i8, -1, 0])?);
    let (labels, predictions) = (labels.permute(TURN)?, predictions.permute(TURN)?);
    let error = error_of(device, || confusion_matrix(&labels, &predictions, 3))?;
    let Error::LabelOutOfRange { input: "labels", position, label, classes: 3, .. } = error else {
        panic!("{error:?}")
    };
    assert_eq!((position, label), (FIRST.to_vec(), u64::MAX.into()));
    Ok(())
}

fn a_bad_prediction(device: &Device) -> Verdict {
    let (labels, predictions) = (planted(device, [1u8, 255, 0])?, planted(device, [0i16, -4, -9])?);
    let (labels, predictions) = (labels.permute(TURN)?, predictions.permute(TURN)?);
    let inferred = ConfusionOptions::new();
    for (options, expected) in [
        (inferred, (FIRST.to_vec(), -4)),
        (inferred.ignore_label(255), (SECOND.to_vec(), -9)),
        (inferred.ignore_label(255).classes(2), (SECOND.to_vec(), -9)),
    ] {
        let error = error_of(device, || confusion_matrix(&labels, &predictions, options))?;
        let Error::LabelOutOfRange { input: "predictions", position, label, .. } = error else {
            panic!("{error:?}")
        };
        assert_eq!((position, label), expected);
    }
    Ok(())
}

fn an_ignore_label_past_the_dtype_ignores_nothing(device: &Device) -> Verdict {
    let labels = vector(device, &[7u8; 64])?;
    for label in [7 + 256, 7 - 256, 7 + (1i128 << 64)] {
        let options = ConfusionOptions::new().classes(2).ignore_label(label);
        let error = error_of(device, || confusion_matrix(&labels, &labels, options))?;
        assert!(matches!(error, Error::LabelOutOfRange { label: 7, .. }), "{error:?}");
    }
    Ok(())
}

fn inputs_on_two_devices_are_refused(device: &Device) -> Verdict {
    assert_needs_one_device(device, |here, there| confusion_matrix(here, there, 2))?;
    assert_needs_one_device(device, |here, there| {
        confusion_matrix(here, here, ConfusionOptions::new().weights(there))
    })
}

fn float_weights_need_a_float_output(device: &Device) -> Verdict {
    let x = tensor(device, &[0, 1, 1, 0], &[2, 2])?;
    let weights = tensor(device, &[0.5f32; 4], &[2, 2])?;
    let mut counts = Tensor::zeros(device, DType::I64, &[2, 2])?;
    let result =
        confusion_matrix_into(&x, &x, ConfusionOptions::new().weights(&weights), &mut counts);
    assert_refused(result, "invalid_argument", "must be f64, not i64");
    Ok(())
}

fn counts_that_could_overflow_are_refused(device: &Device) -> Verdict {
    let (byte, out) = (vector(device, &[0u8])?, |shape| Tensor::zeros(device, DType::I32, shape));
    let labels = byte.broadcast_to(&[1 << 31])?;
    assert_could_overflow(confusion_matrix_into(&labels, &labels, 2, &mut out(&[2, 2])?));
    let (pair, weights) = (vector(device, &[0u8, 0])?, vector(device, &[1i32, 1])?);
    let weighted = ConfusionOptions::new().classes(1).weights(&weights);
    assert_could_overflow(confusion_matrix_into(&pair, &pair, weighted, &mut out(&[1, 1])?));
    Ok(())
}

fn an_i32_output_can_be_filled_to_the_brim(device: &Device) -> Verdict {
    let sum = |samples: usize| {
        let labels = Tensor::zeros(device, DType::U8, &[samples])?;
        let weights = vector(device, &vec![u16::MAX; samples])?;
        let mut out = Tensor::zeros(device, DType::I32, &[1, 1])?;
        let options = ConfusionOptions::new().classes(1).weights(&weights);
        confusion_matrix_into(&labels, &labels, options, &mut out)?;
        out.to_scalar::<i32>()
    };
    assert_eq!(sum(32_768)?, 32_768 * 65_535);
    assert_refused(sum(32_769), "invalid_argument", "32769 samples of up to 65535");
    Ok(())
}

fn a_huge_result_is_out_of_memory(device: &Device) -> Verdict {
    let label = vector(device, &[0u8])?;
    assert_out_of_memory(device, confusion_matrix(&label, &label, 1 << 23))
}
