//! Small tools that the tests share.

use crate::target::Verdict;
use std::fmt::Debug;
use std::str::FromStr;
use twinops::{Device, Element, Result, Tensor, View, gather_nd};
use twinops_verify::{Failure, Tally};

pub fn tensor<T: Element>(device: &Device, elements: &[T], shape: &[usize]) -> Result<Tensor> {
    View::from_slice(elements, shape)?.to_device(device)
}

pub fn vector<T: Element>(device: &Device, elements: &[T]) -> Result<Tensor> {
    tensor(device, elements, &[elements.len()])
}

pub fn numbers<T: FromStr<Err: Debug>>(text: &str) -> Vec<T> {
    text.split_whitespace().map(|number| number.parse().unwrap()).collect()
}

/// Looks an index up in `[10, 20, 30]`: the smallest op that checks its data. Its inputs are
/// dropped before it returns.
pub fn look_up(device: &Device, index: i64) -> Result<Tensor> {
    gather_nd(vector(device, &[10, 20, 30])?, vector(device, &[index])?, 0)
}

pub fn assert_works(device: &Device) -> Verdict {
    assert_eq!(look_up(device, -1)?.to_scalar::<i32>()?, 30);
    Ok(device.synchronize()?)
}

#[track_caller]
pub fn assert_refused(result: Result<impl Debug>, kind: &str, words: &str) {
    let error = result.expect_err(words);
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

/// Compiles for what users may share between threads, and print.
pub const fn is_shareable<T: Send + Sync + Debug>() {}

/// Runs a batch of cases, and fails with the first few that it reports, each ready to replay.
pub fn all_pass(run: impl FnOnce(&mut dyn FnMut(&Failure)) -> Tally) -> Verdict {
    const MOST_SHOWN: usize = 10;
    const LONGEST_LINE: usize = 4000;

    let mut accounts = Vec::new();
    let tally = run(&mut |failure| {
        let line = Some(failure.case.to_string()).filter(|line| line.len() <= LONGEST_LINE);
        accounts.push(format!("{failure}\n{}", line.as_deref().unwrap_or("(too long to show)")));
    });
    accounts.truncate(MOST_SHOWN);
    match tally {
        Tally { passed: 1.., failed: 0 } => Ok(()),
        _ => Err(format!("{tally}\n{}", accounts.join("\n")).into()),
    }
}
