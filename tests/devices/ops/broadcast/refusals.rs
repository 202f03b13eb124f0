//! Bad arguments, bad data, and requests that are too large.

use crate::absurd::TOO_LARGE;
use crate::data_errors::{FIRST, TURN, error_of, planted};
use crate::shortages::assert_out_of_memory;
use crate::support::{assert_refused, assert_works, tensor, vector};
use crate::target::{Target, Test, Verdict, named, on_each};
use crate::transfers::assert_needs_one_device;
use libtest_mimic::Trial;
use twinops::{BinaryOp, Device, Error, broadcast};

pub const ABSURD: &[Test] = named![results];

pub fn trials() -> Vec<Trial> {
    let tests = named![
        a_negative_exponent,
        inputs_on_two_devices_are_refused,
        a_huge_result_is_out_of_memory
    ];
    on_each(Target::ALL, "broadcast", tests)
}

/// The inputs are views of one element.
fn results(device: &Device) -> Verdict {
    let one = tensor(device, &[0i64], &[1, 1])?;
    for (side, kind, words) in TOO_LARGE {
        let (row, column) = (one.broadcast_to(&[1, side])?, one.broadcast_to(&[side, 1])?);
        assert_refused(broadcast(BinaryOp::Add, &row, &column), kind, words);
    }
    assert_works(device)
}

fn a_negative_exponent(device: &Device) -> Verdict {
    let (bases, exponents) = (vector(device, &[2i32, 3])?, planted(device, [2i8, -7, -1])?);
    let (bases, exponents) = (bases.reshape(&[2, 1, 1])?, exponents.permute(TURN)?);
    let error = error_of(device, || broadcast(BinaryOp::Power, &bases, &exponents))?;
    let Error::NegativeExponent { position, exponent: -7, .. } = error else { panic!("{error:?}") };
    assert_eq!(position, FIRST);
    Ok(())
}

fn inputs_on_two_devices_are_refused(device: &Device) -> Verdict {
    assert_needs_one_device(device, |here, there| broadcast(BinaryOp::Add, here, there))
}

fn a_huge_result_is_out_of_memory(device: &Device) -> Verdict {
    let one = vector(device, &[1.0f64])?;
    assert_out_of_memory(device, broadcast(BinaryOp::Add, &one.broadcast_to(&[1 << 46])?, 1))
}
