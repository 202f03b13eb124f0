//! Errors that depend on the data name the first offence in row-major order.
//!
//! Each input is a transposed view that spans many blocks, and has a second offence that comes
//! first in memory.

use crate::support::{assert_works, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use std::fmt::Debug;
use twinops::{
    BinaryOp, ConfusionOptions, DType, Device, Element, Error, Result, Tensor, broadcast,
    confusion_matrix, defer_checks, f16, gather_nd, histogram,
};

pub fn trials() -> Vec<Trial> {
    on_each(
        Target::ALL,
        "data_errors",
        named![
            a_bad_index,
            a_bad_label,
            a_bad_prediction,
            an_ignore_label_past_the_dtype_ignores_nothing,
            a_value_that_is_not_finite,
            a_range_too_narrow_for_its_bins,
            a_negative_exponent,
        ],
    )
}

const TURN: &[usize] = &[1, 0];
const ROWS: usize = 3000;
const FIRST: [usize; 2] = [1234, 1];
const SECOND: [usize; 2] = [2345, 0];

/// A tensor whose transpose is `[ROWS, 2]`, with offences at `FIRST` and `SECOND`.
fn planted<T: Element>(device: &Device, [good, first, second]: [T; 3]) -> Result<Tensor> {
    let mut elements = vec![good; 2 * ROWS];
    for ([row, column], value) in [(FIRST, first), (SECOND, second)] {
        elements[column * ROWS + row] = value;
    }
    tensor(device, &elements, &[2, ROWS])
}

/// The op's error, which must be the same when deferred, and leave the device working.
fn error_of<T: Debug>(
    device: &Device,
    op: impl Fn() -> Result<T>,
) -> Result<Error, libtest_mimic::Failed> {
    let error = op().unwrap_err();
    assert_works(device)?;
    assert_eq!(defer_checks(&op).unwrap_err(), error);
    assert_works(device)?;
    Ok(error)
}

fn a_bad_index(device: &Device) -> Verdict {
    let data = Tensor::zeros(device, DType::F32, &[1, 5, 7, 4])?;
    let indices = planted(device, [-5i64, -8, 5])?;
    let indices = indices.permute(TURN)?.reshape(&[1, ROWS, 2])?;
    let error = error_of(device, || gather_nd(&data, &indices, 1))?;
    let Error::IndexOutOfBounds { position, index: -8, axis: 2, len: 7, .. } = error else {
        panic!("{error:?}")
    };
    assert_eq!(position, [0, FIRST[0], FIRST[1]]);
    Ok(())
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

fn a_value_that_is_not_finite(device: &Device) -> Verdict {
    let values = [0.5, f32::NEG_INFINITY, f32::NAN];
    for x in [planted(device, values)?, planted(device, values.map(f16::from_f32))?] {
        let error = error_of(device, || histogram(x.permute(TURN)?, 10))?;
        let Error::NonFiniteRange { position, value, .. } = error else { panic!("{error:?}") };
        assert_eq!((position, value), (Some(FIRST.to_vec()), f64::NEG_INFINITY));
    }
    Ok(())
}

fn a_range_too_narrow_for_its_bins(device: &Device) -> Verdict {
    let x = planted(device, [16_777_218f32, 16_777_220.0, 16_777_216.0])?;
    let error = error_of(device, || histogram(&x, 3))?;
    let Error::TooManyBins { bins: 3, low, high, edge_type: DType::F32, .. } = error else {
        panic!("{error:?}")
    };
    assert_eq!([low, high], [16_777_216.0, 16_777_220.0]);
    Ok(())
}

fn a_negative_exponent(device: &Device) -> Verdict {
    let (bases, exponents) = (vector(device, &[2i32, 3])?, planted(device, [2i8, -7, -1])?);
    let (bases, exponents) = (bases.reshape(&[2, 1, 1])?, exponents.permute(TURN)?);
    let error = error_of(device, || broadcast(BinaryOp::Power, &bases, &exponents))?;
    let Error::NegativeExponent { position, exponent: -7, .. } = error else { panic!("{error:?}") };
    assert_eq!(position, FIRST);
    Ok(())
}
