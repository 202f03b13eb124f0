//! `bincount`

use crate::every_op::{Form, Value};
use crate::faults::injected::for_each_fault;
use crate::large::Scale;
use crate::launches::launched_by;
use crate::sanitizer::Bench;
use crate::suite::Suite;
use crate::support::{assert_refused, assert_works, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use std::collections::BTreeSet;
use twinops::{
    ConfusionOptions, DType, Device, Result, SimulatorOptions, astype, bincount, confusion_matrix,
};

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
    sanitizer: &[("bincount", &["bincount_", "tally_survey"], counts)],
    ..Suite::EMPTY
});

fn trials() -> Vec<Trial> {
    let tests = named![
        there_are_as_many_bins_as_needed,
        sums_carry_out_of_a_blocks_digits,
        bad_values_are_named
    ];
    let mut trials = on_each(Target::ALL, "bincount", tests);
    let many = named![many_sums_keep_only_the_digits_in_use, a_graph_keeps_every_digit];
    trials.extend(on_each(&[Target::H100, Target::Gpu], "bincount", many));
    trials
        .push(Trial::test("faults::any_call_may_fail_in::a_survey_of_weights", a_survey_may_fail));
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

/// More bins than fit the scratch memory with every digit of an `f64`, and of an `f32`.
const MANY_DOUBLES: usize = 480_000;
const MANY_SINGLES: usize = 2_400_000;

/// The kernels that ran, once the sums are known to be the twin's.
fn launches_for(device: &Device, weights: &[f64], dtype: DType) -> Result<BTreeSet<String>> {
    let bins = if dtype == DType::F64 { MANY_DOUBLES } else { MANY_SINGLES };
    let x = Vec::from_iter((0..weights.len()).map(|at| [0, bins as u32 - 1][at % 2]));
    let sums = |device| {
        let weights = astype(vector(device, weights)?, dtype)?;
        Value::of(&bincount(vector(device, &x)?, Some(&weights), bins)?)
    };
    let (found, launched) = launched_by(|| sums(device));
    assert!(found? == sums(&Device::cpu())?, "{dtype} weights from {}", weights[0]);
    Ok(launched)
}

fn many_sums_keep_only_the_digits_in_use(device: &Device) -> Verdict {
    // These fill the top of their digits, so the sums carry into the last word that is kept.
    let carrying = |full: f64, least: f64| {
        let signed = (0..20_000).map(|at| if at % 2 == 0 { full } else { -full });
        Vec::from_iter(signed.chain([least, 0.0, -least]))
    };
    for (weights, dtype) in [
        (carrying(2f32.powi(18).next_down().into(), 2f64.powi(-70)), DType::F32),
        (carrying(2f64.powi(50).next_down(), 2f64.powi(-70)), DType::F64),
        (vec![f64::MAX, f64::from_bits(1), -f64::MAX], DType::F64),
        (vec![1.5, 3e-30, 1e30], DType::BF16),
        (vec![0.0, -0.0], DType::F64),
        (vec![1.0, f64::NEG_INFINITY, f64::NAN], DType::F64),
    ] {
        assert!(launches_for(device, &weights, dtype)?.contains("tally_survey"));
    }
    Ok(())
}

/// A confusion matrix has the least scratch memory, so it is the smallest that surveys its weights.
fn a_survey_may_fail() -> Verdict {
    const CLASSES: usize = 330;
    for_each_fault(|device, fault| {
        let (labels, weights) = (vector(device, &[0, 0])?, vector(device, &[1.0, 2.0])?);
        let options = ConfusionOptions::from(CLASSES).weights(&weights);
        let (sums, launched) =
            launched_by(|| fault.during(|| confusion_matrix(&labels, &labels, options)));
        match sums {
            Ok(sums) => {
                assert!(sums.to_vec::<f64>()?[0] == 3.0 && launched.contains("tally_survey"))
            }
            failure => fault.assert_explains(failure),
        }
        Ok(())
    })
}

/// A replay may have other weights than the capture had.
fn a_graph_keeps_every_digit(device: &Device) -> Verdict {
    let (labels, mut weights) = (vector(device, &[3, 3])?, vector(device, &[1.0, 2.0])?);
    let classes = MANY_DOUBLES.isqrt();
    let (mut graph, sums) = device.capture(|| {
        confusion_matrix(&labels, &labels, ConfusionOptions::from(classes).weights(&weights))
    })?;
    weights.view_mut().copy_from(&vector(device, &[1e300, 1e300])?)?;
    graph.replay()?;
    assert_eq!(sums.to_vec::<f64>()?[3 * classes + 3], 2e300);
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
    let (x, weights) = (bench.random(DType::I32, &[99], 9)?, bench.random(DType::F64, &[99], 99)?);
    bench.keep(&bincount(&x, Some(&weights), MANY_DOUBLES)?)?;
    assert!(bincount(vector(bench.device, &[-1])?, None, 0).is_err());
    Ok(())
}
