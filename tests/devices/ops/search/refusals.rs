//! Bad arguments, and requests that are too large.

use crate::absurd::TOO_LARGE;
use crate::support::{assert_refused, assert_works, tensor};
use crate::target::{Target, Test, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{DType, Device, Tensor, hamming_search};

pub const ABSURD: &[Test] = named![results, countless_empty_codes_are_not_scanned];

pub fn trials() -> Vec<Trial> {
    let tests = named![bad_arguments_are_refused];
    on_each(Target::ALL, "search", tests)
}

fn bad_arguments_are_refused(device: &Device) -> Verdict {
    let zeros = |dtype, shape: &[usize]| Tensor::zeros(device, dtype, shape);
    let (codes, floats) = (zeros(DType::U8, &[5, 4])?, zeros(DType::F32, &[5, 4])?);
    for k in [0, 65_537, usize::MAX] {
        assert_refused(hamming_search(&codes, &codes, k), "invalid_argument", &k.to_string());
    }
    assert_refused(hamming_search(&floats, &floats, 1), "invalid_argument", "f32");
    assert_refused(hamming_search(&codes, zeros(DType::I8, &[5, 4])?, 1), "invalid_argument", "i8");
    assert_refused(hamming_search(&codes, zeros(DType::U8, &[3])?, 1), "shape_mismatch", "[3]");
    assert_refused(
        hamming_search(&codes, zeros(DType::U8, &[5, 3])?, 1),
        "shape_mismatch",
        "[5, 3]",
    );
    Ok(())
}

/// The inputs are views of one element.
fn results(device: &Device) -> Verdict {
    let one = tensor(device, &[0i64], &[1, 1])?;
    for (side, kind, words) in TOO_LARGE {
        assert_refused(
            hamming_search(&one, one.broadcast_to(&[side << 4, 1])?, 1 << 16),
            kind,
            words,
        );
    }
    assert_refused(hamming_search(&one, &one, usize::MAX), "invalid_argument", "k must be");
    assert_works(device)
}

fn countless_empty_codes_are_not_scanned(device: &Device) -> Verdict {
    let codes = Tensor::zeros(device, DType::U8, &[1 << 45, 0])?;
    let nearest = hamming_search(&codes, codes.slice(0, ..1, 1)?, 2)?;
    assert_eq!(nearest.ids.to_vec::<i64>()?, [0, 1]);
    Ok(())
}
