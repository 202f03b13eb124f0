//! An input that is longer than one launch.

use crate::suite::suites;
use crate::target::{Target, Verdict};
use libtest_mimic::Trial;
use twinops::{BinaryOp, DType, Device, Tensor, broadcast_in_place};

/// Checks an op on a `u8` vector of ones whose last element, at the position given, is 2.
pub type EndCheck = fn(&Tensor, i64) -> Verdict;

pub fn trials() -> Vec<Trial> {
    let trial = |(target, len): (Target, usize)| {
        target.trial("long_inputs::every_op_reaches_the_end", 0, move |device| {
            every_op_reaches_the_end(device, len)
        })
    };
    [(Target::Tiny, (1 << 15) + 77), (Target::Gpu, (1 << 32) + 77)].map(trial).into()
}

fn every_op_reaches_the_end(device: &Device, len: usize) -> Verdict {
    let mut x = Tensor::zeros(device, DType::U8, &[len])?;
    broadcast_in_place(BinaryOp::Add, &mut x, 1)?;
    broadcast_in_place(BinaryOp::Add, x.view_mut().slice(0, len - 1.., 1)?, 1)?;
    let mut checks = suites().into_iter().filter_map(|suite| suite.long_input);
    checks.try_for_each(|check| check(&x, len as i64 - 1))
}
