//! Weights in more cells than fit the scratch memory with every digit. A confusion matrix has the least of that.

use crate::every_op::Value;
use crate::faults::injected::for_each_fault;
use crate::launches::{before_launch, launched_by};
use crate::sanitizer::Bench;
use crate::suite::Suite;
use crate::support::{assert_works, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    ConfusionOptions, DType, Device, Result, Tensor, ViewMut, astype, bincount, confusion_matrix,
};

inventory::submit!(Suite {
    name: "many_sums",
    trials,
    sanitizer: &[("many_sums", &["tally_survey"], surveys)],
    ..Suite::EMPTY
});

const CLASSES_FOR_DOUBLES: usize = 330;
const CLASSES_FOR_SINGLES: usize = 730;

fn trials() -> Vec<Trial> {
    let tests = named![
        the_last_word_takes_the_carries,
        every_weight_is_surveyed,
        zeros_and_extremes,
        a_graph_keeps_every_digit,
        weights_that_change_do_no_harm,
    ];
    let mut trials = on_each(&[Target::H100, Target::Gpu], "many_sums", tests);
    trials.extend(on_each(&[Target::Gpu], "many_sums", named![millions_of_bins_take_passes]));
    trials.push(Trial::test("faults::any_call_may_fail_in::many_sums", any_call_may_fail));
    trials
}

fn matrix(labels: &Tensor, weights: &Tensor) -> Result<Tensor> {
    let is_double = weights.dtype() == DType::F64;
    let classes = if is_double { CLASSES_FOR_DOUBLES } else { CLASSES_FOR_SINGLES };
    confusion_matrix(labels, labels, ConfusionOptions::from(classes).weights(weights))
}

/// The weights go to two cells in turn.
fn check(device: &Device, weights: &[f64], dtype: DType) -> Verdict {
    let labels = Vec::from_iter((0..weights.len()).map(|at| [0, 329][at % 2]));
    let sums = |device| {
        Value::of(&matrix(&vector(device, &labels)?, &astype(vector(device, weights)?, dtype)?)?)
    };
    let (found, launched) = launched_by(|| sums(device));
    assert!(found? == sums(&Device::cpu())?, "{dtype} {:?}", &weights[..weights.len().min(11)]);
    assert!(launched.contains("tally_survey"));
    Ok(())
}

/// These fill the top of their digits.
fn the_last_word_takes_the_carries(device: &Device) -> Verdict {
    let fullest = [f64::from(2f32.powi(18).next_down()), 2f64.powi(50).next_down()];
    fullest.into_iter().zip([DType::F32, DType::F64]).try_for_each(|(full, dtype)| {
        check(device, &[[full, -full].repeat(10_000), vec![2f64.powi(-70)]].concat(), dtype)
    })
}

fn every_weight_is_surveyed(device: &Device) -> Verdict {
    for (dtype, len) in [(DType::F64, 5), (DType::BF16, 9)] {
        for at in 0..len {
            let mut weights = vec![-1.0; len];
            (weights[at], weights[(at + 1) % len]) = (1e36, -1e-36);
            check(device, &weights, dtype)?;
        }
    }
    Ok(())
}

fn zeros_and_extremes(device: &Device) -> Verdict {
    let (most, infinity) = (f64::MAX, f64::INFINITY);
    let cases: [&[f64]; 5] = [
        &[0.0, -0.0],
        &[most, f64::from_bits(1), -most],
        &[1.0, -infinity, 2.0],
        &[infinity, 1.0, -infinity],
        &[f64::NAN],
    ];
    cases.iter().try_for_each(|weights| check(device, weights, DType::F64))?;
    check(device, &[1.0, f64::NAN, -infinity], DType::F16)
}

/// A replay may have other weights than the capture had.
fn a_graph_keeps_every_digit(device: &Device) -> Verdict {
    let (labels, mut weights) = (vector(device, &[0, 0])?, vector(device, &[1.0, 2.0])?);
    let (mut graph, sums) = device.capture(|| matrix(&labels, &weights))?;
    weights.view_mut().copy_from(&vector(device, &[1e300, 1e300])?)?;
    graph.replay()?;
    assert_eq!(sums.to_vec::<f64>()?[0], 2e300);
    Ok(())
}

/// Another thread of a Python program can queue a write while the call waits for its survey.
fn weights_that_change_do_no_harm(device: &Device) -> Verdict {
    let (labels, weights) = (vector(device, &[0, 1])?, vector(device, &[1.0, 2.0])?);
    let (own, first) = (device.clone(), weights.as_ptr().cast_mut());
    before_launch("confusion_sums_wide", move || {
        // SAFETY: the weights outlive the call, and nothing reads them while this is queued.
        let alias = unsafe { ViewMut::from_raw_parts(&own, first, DType::F64, &[2], &[1]) };
        alias.unwrap().copy_from(vector(&own, &[1e300, f64::NAN]).unwrap()).unwrap();
    });
    assert_eq!(matrix(&labels, &weights)?.to_vec::<f64>()?[2], 0.0);
    assert_eq!(weights.to_vec::<f64>()?[0], 1e300);
    assert_works(device)
}

fn millions_of_bins_take_passes(device: &Device) -> Verdict {
    const BINS: u32 = 1 << 24;
    let mut rng = fastrand::Rng::with_seed(1);
    let (x, weights): (Vec<_>, Vec<_>) =
        (0..1 << 20).map(|_| (rng.u32(..BINS), (rng.f64() - 0.5).powi(3))).unzip();
    let sums = |device| {
        Value::of(&bincount(vector(device, &x)?, Some(&vector(device, &weights)?), BINS as usize)?)
    };
    assert!(sums(device)? == sums(&Device::cpu())?);
    Ok(())
}

fn any_call_may_fail() -> Verdict {
    for_each_fault(|device, fault| {
        let (labels, weights) = (vector(device, &[0, 0])?, vector(device, &[1.0, 2.0])?);
        match fault.during(|| matrix(&labels, &weights)) {
            Ok(sums) => assert_eq!(sums.to_vec::<f64>()?[0], 3.0),
            failure => fault.assert_explains(failure),
        }
        Ok(())
    })
}

fn surveys(bench: &mut Bench<'_>) -> Result<()> {
    let (labels, weights) =
        (bench.random(DType::I32, &[99], 9)?, bench.random(DType::F64, &[99], 99)?);
    bench.keep(&matrix(&labels, &weights)?)
}
