//! `bincount`

use crate::every_op::Form;
use crate::large::Scale;
use crate::sanitizer::Bench;
use crate::suite::Suite;
use crate::support::{assert_refused, assert_works, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{DType, Device, Result, SimulatorOptions, bincount};

inventory::submit!(Suite {
    name: "bincount",
    trials,
    forms: &[Form { name: "bincount", call: |x, y| bincount(x, Some(y), 2), into: None }],
    foreign_bools: &[
        ("counted", |x| bincount(x, None, 2)),
        ("weights", |x| bincount(x, Some(x), 0))
    ],
    absurd: named![huge_values],
    large: named![every_element],
    sanitizer: &[("bincount", &["bincount_"], counts)],
    ..Suite::EMPTY
});

fn trials() -> Vec<Trial> {
    let tests = named![
        there_are_as_many_bins_as_needed,
        sums_carry_out_of_a_blocks_digits,
        bad_values_are_named
    ];
    let mut trials = on_each(Target::ALL, "bincount", tests);
    trials.push(Trial::test(
        "sim::bincount::each_pass_starts_from_zeros",
        each_pass_starts_from_zeros,
    ));
    trials
}

fn there_are_as_many_bins_as_needed(device: &Device) -> Verdict {
    let (x, weights) = (vector(device, &[3u16, 0, 3])?, vector(device, &[i64::MAX, -4, 2])?);
    assert_eq!(bincount(&x, None, 0)?.to_vec::<i64>()?, [1, 0, 0, 2]);
    assert_eq!(bincount(&x, None, 2)?.to_vec::<i64>()?, [1, 0, 0, 2]);
    assert_eq!(bincount(&x, Some(&weights), 5)?.to_vec::<i64>()?, [-4, 0, 0, i64::MIN + 1, 0]);
    assert_eq!(bincount(vector::<u8>(device, &[])?, None, 0)?.shape(), [0]);
    Ok(())
}

/// The weight fills the top of its two digits, so a few hundred overflow the upper one.
fn sums_carry_out_of_a_blocks_digits(device: &Device) -> Verdict {
    const LEN: usize = 4096;
    let (x, full) = (vector(device, &[7; LEN])?, 2f32.powi(18).next_down());
    for weight in [full, -full] {
        let sums = bincount(&x, Some(&vector(device, &[weight; LEN])?), 100)?;
        assert_eq!(sums.to_vec::<f64>()?[7], f64::from(weight) * LEN as f64);
    }
    Ok(())
}

/// The card has no room for a ledger of all the bins, so they take turns in a smaller one.
fn each_pass_starts_from_zeros() -> Verdict {
    const BINS: usize = 4000;
    let device = &Device::simulator(SimulatorOptions::tiny().memory(1 << 20))?;
    let (x, weights) =
        (vector(device, &[3, BINS - 1].map(|bin| bin as u32))?, vector(device, &[5.0, 7.0])?);
    let sums = bincount(&x, Some(&weights), BINS)?.to_vec::<f64>()?;
    let filled: Vec<_> = sums.into_iter().enumerate().filter(|&(_, sum)| sum != 0.0).collect();
    assert_eq!(filled, [(3, 5.0), (BINS - 1, 7.0)]);
    Ok(())
}

fn bad_values_are_named(device: &Device) -> Verdict {
    let words = "bincount: the value -1 at position [1] is negative";
    assert_refused(bincount(vector(device, &[3, -1, -2])?, None, 9), "invalid_argument", words);
    assert_refused(bincount(vector(device, &[1.0])?, None, 9), "invalid_argument", "ints, not f64");
    assert_works(device)
}

fn huge_values(device: &Device) -> Verdict {
    let count = |greatest, minlength| bincount(vector(device, &[3, greatest])?, None, minlength);
    assert_refused(count(i64::MAX, 0), "invalid_argument", "9223372036854775807 at position [1]");
    assert_refused(count(1 << 45, 0), "out_of_memory", "no room for");
    assert_refused(count(0, usize::MAX), "invalid_argument", "2^46");
    assert_works(device)
}

fn every_element(device: &Device, scale: &Scale) -> Verdict {
    let (x, usual) = (scale.marked(device, 1u8, 2)?, scale.len() as i64 - 3);
    assert_eq!(bincount(&x, None, 3)?.to_vec::<i64>()?, [0, usual, 3]);
    let weight = vector(device, &[0.75f32])?;
    let sums = bincount(&x, Some(&*weight.broadcast_to(x.shape())?), 0)?;
    assert_eq!(sums.to_vec::<f64>()?, [0.0, usual as f64 * 0.75, 2.25]);
    Ok(())
}

fn counts(bench: &mut Bench<'_>) -> Result<()> {
    for bins in [9, 9000] {
        let x = bench.random(DType::I32, &[3001], bins)?;
        for weights in [None, Some(DType::F32), Some(DType::F64)] {
            let weights = weights.map(|dtype| bench.random(dtype, &[3001], 99)).transpose()?;
            bench.keep(&bincount(&x, weights.as_ref(), bins)?)?;
        }
    }
    assert!(bincount(vector(bench.device, &[-1])?, None, 0).is_err());
    Ok(())
}
