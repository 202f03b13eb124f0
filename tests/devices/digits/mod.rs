//! The digits example gives the answer that `expected.py` gets from NumPy and scikit-learn.

#[path = "../../../examples/digits.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod example;

use crate::support::numbers;
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::Device;

pub fn trials() -> Vec<Trial> {
    on_each(&[Target::Cpu, Target::H100, Target::Gpu], "digits", named![the_result_is_numpys])
}

fn the_result_is_numpys(device: &Device) -> Verdict {
    let outcome = example::classify(device)?;
    assert_eq!(outcome.confusion, numbers::<i64>(include_str!("confusion.txt")));
    assert_eq!(outcome.distances, numbers::<i64>(include_str!("distances.txt")));
    Ok(())
}
