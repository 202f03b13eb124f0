//! Bad arguments, and requests that are too large.

use crate::absurd::TOO_LARGE;
use crate::outputs::assert_could_overflow;
use crate::support::{assert_refused, assert_works, tensor, vector};
use crate::target::{Target, Test, Verdict, named, on_each};
use crate::transfers::assert_needs_one_device;
use libtest_mimic::Trial;
use twinops::{DType, Device, Tensor, hamming, hamming_into, hamming_pairs, hamming_rows};

pub const ABSURD: &[Test] = named![results];

pub fn trials() -> Vec<Trial> {
    let tests =
        named![inputs_on_two_devices_are_refused, distances_that_could_overflow_are_refused];
    on_each(Target::ALL, "hamming", tests)
}

/// The inputs are views of one element.
fn results(device: &Device) -> Verdict {
    let one = tensor(device, &[0i64], &[1, 1])?;
    for (side, kind, words) in TOO_LARGE {
        let column = one.broadcast_to(&[side, 1])?;
        assert_refused(hamming_pairs(&column, &column), kind, words);
        assert_refused(hamming_rows(column.reshape(&[side, 1, 1])?, &column), kind, words);
    }
    assert_works(device)
}

fn inputs_on_two_devices_are_refused(device: &Device) -> Verdict {
    assert_needs_one_device(device, |here, there| hamming(here, there))?;
    assert_needs_one_device(device, |here, there| hamming_rows(here, there))?;
    assert_needs_one_device(device, |here, there| hamming_pairs(here, there))
}

fn distances_that_could_overflow_are_refused(device: &Device) -> Verdict {
    let byte = vector(device, &[0u8])?;
    let bits = byte.broadcast_to(&[1 << 28])?;
    assert_could_overflow(hamming_into(&bits, &bits, &mut Tensor::zeros(device, DType::I32, &[])?));
    assert_could_overflow(hamming_rows(&bits, &bits));
    Ok(())
}
