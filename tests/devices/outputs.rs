//! The outputs that the `_into` forms refuse.

use crate::suite::suites;
use crate::support::{assert_refused, tensor};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use std::fmt::Debug;
use twinops::{DType, Device, Result, Tensor};

pub fn trials() -> Vec<Trial> {
    let tests = named![
        wrong_outputs_are_refused_and_left_alone,
        an_output_that_repeats_elements_is_refused
    ];
    on_each(Target::ALL, "outputs", tests)
}

/// An op on a 2 x 2 `i32` input, and the shape of its result, which may be `i32`.
pub type Writer = (fn(&Tensor, &mut Tensor) -> Result<()>, &'static [usize]);

fn writers() -> impl Iterator<Item = Writer> {
    suites().into_iter().flat_map(|suite| suite.outputs).copied()
}

#[track_caller]
pub fn assert_could_overflow(result: Result<impl Debug>) {
    assert_refused(result, "invalid_argument", "could overflow an i32");
}

fn wrong_outputs_are_refused_and_left_alone(device: &Device) -> Verdict {
    let (x, elsewhere) = (tensor(device, &[0, 1, 1, 0], &[2, 2])?, Target::Tiny.open(0)?);
    for (write, shape) in writers() {
        let len = shape.iter().product();
        write(&x, &mut tensor(device, &vec![7; len], shape)?)?;
        for (mut out, kind, words) in [
            (tensor(device, &[7], &[1])?, "shape_mismatch", "and [1]"),
            (tensor(device, &vec![7i16; len], shape)?, "invalid_argument", "i32, not i16"),
            (tensor(&elsewhere, &vec![7; len], shape)?, "invalid_argument", "two devices"),
        ] {
            let before = out.to_bytes()?;
            assert_refused(write(&x, &mut out), kind, words);
            assert_eq!(out.to_bytes()?, before);
        }
    }
    Ok(())
}

fn an_output_that_repeats_elements_is_refused(device: &Device) -> Verdict {
    let x = tensor(device, &[0, 1, 1, 0], &[2, 2])?;
    for (write, shape) in writers().filter(|(_, shape)| !shape.is_empty()) {
        let mut memory = Tensor::zeros(device, DType::I32, &[9])?;
        let first = memory.view_mut().as_ptr().cast_mut();
        // Two axes with one stride overlap, and so does one with none.
        let strides = vec![shape.len() as isize - 1; shape.len()];
        // SAFETY: the strides reach at most five of the nine elements, which only this tensor uses.
        let mut out =
            unsafe { Tensor::from_raw_parts(device, first, DType::I32, shape, &strides, memory) }?;
        assert_refused(write(&x, &mut out), "invalid_argument", "repeats elements");
    }
    Ok(())
}
