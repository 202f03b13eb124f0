//! Bad arguments, bad data, and requests that are too large.

use crate::absurd::TOO_LARGE;
use crate::data_errors::{FIRST, ROWS, TURN, error_of, planted};
use crate::support::{assert_refused, assert_works, tensor};
use crate::target::{Target, Test, Verdict, named, on_each};
use crate::transfers::assert_needs_one_device;
use libtest_mimic::Trial;
use twinops::{DType, Device, Error, Tensor, gather_nd};

pub const ABSURD: &[Test] = named![results];

pub fn trials() -> Vec<Trial> {
    let tests = named![
        a_bad_index,
        inputs_on_two_devices_are_refused,
        an_empty_gather_of_countless_tuples_returns_at_once
    ];
    on_each(Target::ALL, "gather", tests)
}

/// The inputs are views of one element.
fn results(device: &Device) -> Verdict {
    let one = tensor(device, &[0i64], &[1, 1])?;
    for (side, kind, words) in TOO_LARGE {
        let (row, column) = (one.broadcast_to(&[1, side])?, one.broadcast_to(&[side, 1])?);
        assert_refused(gather_nd(&row, &column, 0), kind, words);
    }
    assert_works(device)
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

fn inputs_on_two_devices_are_refused(device: &Device) -> Verdict {
    assert_needs_one_device(device, |here, there| gather_nd(here, there, 0))
}

fn an_empty_gather_of_countless_tuples_returns_at_once(device: &Device) -> Verdict {
    let data = Tensor::zeros(device, DType::F32, &[0])?;
    let indices = Tensor::zeros(device, DType::I32, &[1 << 45, 0])?;
    assert_eq!(twinops::gather_nd(&data, &indices, 0)?.shape(), [1 << 45, 0]);
    Ok(())
}
