//! The rule for sums, in every op that has them, against sums of integers.

use crate::sanitizer::Bench;
use crate::suite::Suite;
use crate::support::{assert_refused, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use fastrand::Rng;
use twinops::{
    ConfusionAccumulator, ConfusionOptions, CountOptions, DType, Device, HistogramAccumulator,
    Result, Tensor, astype, bincount, confusion_matrix, histogram_with, index_add, sum,
};

inventory::submit!(Suite {
    name: "exact_sums",
    trials: || {
        let tests = named![
            random_terms_give_the_rounded_integer_sum,
            only_the_last_rounding_shows,
            small_weights_survive_a_large_one,
            weights_far_below_the_largest_carry,
            a_row_of_singles_is_exact_however_far_they_spread,
            a_scatter_is_the_same_in_any_order,
            an_accumulator_takes_weights_of_one_dtype,
        ];
        on_each(Target::ALL, "exact_sums", tests)
    },
    jobs: &[("weighted accumulators", |x, y| accumulated(
        &astype(x, DType::Bool)?,
        &astype(y, DType::F32)?
    )?
    .counts())],
    sanitizer: &[("running_sums", &["ledger_merge"], merges)],
    ..Suite::EMPTY
});

/// The batch twice over, once by a merge.
fn accumulated(labels: &Tensor, weights: &Tensor) -> Result<ConfusionAccumulator> {
    let [ours, theirs] = [(); 2].map(|()| {
        let mut totals = ConfusionAccumulator::new(labels.device(), 2)?;
        totals.update_weighted(labels, labels, weights).map(|()| totals)
    });
    let mut ours = ours?;
    ours.merge(&theirs?).map(|()| ours)
}

fn merges(bench: &mut Bench<'_>) -> Result<()> {
    let (labels, weights) =
        (bench.random(DType::U8, &[99], 2)?, bench.random(DType::F32, &[99], 99)?);
    bench.keep(&accumulated(&labels, &weights)?.counts()?)
}

/// The sum of `f64` terms by each op, with accumulators taking them in two parts.
fn by_every_op(device: &Device, terms: &[f64]) -> Result<Vec<f64>> {
    let (len, terms) = (terms.len(), vector(device, terms)?);
    let (zeros, edges) = (Tensor::zeros(device, DType::I32, &[len])?, vector(device, &[0, 1])?);
    let mut histograms =
        [(); 2].map(|()| HistogramAccumulator::with_edges(device, DType::I32, &edges).unwrap());
    let mut matrix = ConfusionAccumulator::new(device, 1)?;
    for (part, histogram) in [0..len / 2, len / 2..len].into_iter().zip(&mut histograms) {
        let (zeros, terms) = (zeros.slice(0, part.clone(), 1)?, terms.slice(0, part, 1)?);
        histogram.update_weighted(&zeros, &terms)?;
        matrix.update_weighted(&zeros, &zeros, &terms)?;
    }
    let [mut merged, other] = histograms;
    merged.merge(&other)?;
    let sums = [
        sum(&terms, ..)?,
        sum(terms.reshape(&[len, 1])?.broadcast_to(&[len, 2])?.to_contiguous()?, 0)?,
        bincount(&zeros, Some(&terms), 1)?,
        bincount(&zeros, Some(&terms), 9 * len)?,
        histogram_with(&zeros, &edges, CountOptions::new().weights(&terms))?.counts,
        confusion_matrix(&zeros, &zeros, ConfusionOptions::from(1).weights(&terms))?,
        index_add(vector(device, &[0.0])?, 0, &zeros, &terms)?,
        merged.histogram()?.counts,
        matrix.counts()?,
    ];
    sums.iter().map(|sums| Ok(sums.to_vec()?[0])).collect()
}

#[track_caller]
fn assert_sums_to(device: &Device, terms: &[f64], expected: f64) -> Verdict {
    let found = by_every_op(device, terms)?;
    assert!(
        found.iter().all(|sum| sum.to_bits() == expected.to_bits()),
        "{found:?} for {expected:?}"
    );
    Ok(())
}

/// Rust rounds an `i128` to the nearest float.
fn random_terms_give_the_rounded_integer_sum(device: &Device) -> Verdict {
    let mut rng = Rng::with_seed(1);
    for (len, exponent) in [(3, 0), (700, -1074), (700, -60), (5000, 880)] {
        let whole: Vec<i128> =
            (0..len).map(|_| i128::from(rng.i64(..) >> 11) << rng.u32(..60)).collect();
        let scaled = |whole: i128| whole as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent / 2);
        let terms: Vec<_> = whole.iter().copied().map(scaled).collect();
        assert_sums_to(device, &terms, scaled(whole.iter().sum()))?;
    }
    Ok(())
}

fn only_the_last_rounding_shows(device: &Device) -> Verdict {
    let (most, least, tie, infinity) =
        (f64::MAX, f64::from_bits(1), f64::EPSILON / 2.0, f64::INFINITY);
    for (terms, expected) in [
        (&[most, most, least, -most, -most][..], least),
        (&[most, most, -most], most),
        (&[most, 2f64.powi(970)], infinity),
        (&[most, 2f64.powi(970), -least], most),
        (&[1.0, tie], 1.0),
        (&[1.0, tie, least], 1f64.next_up()),
        (&[-1.0, -tie, -least], (-1f64).next_down()),
        (&[1.0, -1.0, -0.0], 0.0),
        (&[most, most, -infinity], -infinity),
        (&[infinity, 1.0, -infinity], f64::NAN),
        (&[1.0, -f64::NAN], f64::NAN),
    ] {
        assert_sums_to(device, terms, expected)?;
    }
    Ok(())
}

fn small_weights_survive_a_large_one(device: &Device) -> Verdict {
    let (x, edges) = (vector(device, &[0.5f32, 2.0, 2.5, 7.0])?, vector(device, &[0, 1, 3, 10])?);
    let weights = vector(device, &[67_108_864.0f32, 0.25, 0.5, 1.0])?;
    let sums = histogram_with(x, &edges, CountOptions::new().weights(&weights))?.counts;
    assert_eq!(sums.to_vec::<f32>()?, [67_108_864.0, 0.75, 1.0]);
    Ok(())
}

/// They miss a block's window of digits, and are enough to overflow a word of the ledger either way.
fn weights_far_below_the_largest_carry(device: &Device) -> Verdict {
    let small = |at: i32| 16_777_215.0 * 2f32.powi(at % 32 - 110);
    let weights = Vec::from_iter(
        (0..16_000).flat_map(|at| [small(at), if at % 2 == 0 { 1e38 } else { -1e38 }]),
    );
    let cells = Tensor::zeros(device, DType::I32, &[weights.len()])?;
    let total = (500 * 16_777_215 * u128::from(u32::MAX)) as f64 * 2f64.powi(-110);
    for sign in [1f32, -1.0] {
        let weights = Vec::from_iter(weights.iter().map(|weight| sign * weight));
        let sums = bincount(&cells, Some(&vector(device, &weights)?), 1000)?.to_vec::<f64>()?;
        assert_eq!(sums[0], f64::from(sign) * total);
    }
    Ok(())
}

fn a_row_of_singles_is_exact_however_far_they_spread(device: &Device) -> Verdict {
    for exponent in [10, 19, 22, 26, 30, 60, 120] {
        let (mut terms, small) = (vec![2f32.powi(exponent).next_down(); 2048], 1f32.next_up());
        terms[1024..].fill(-2f32.powi(exponent).next_down());
        (terms[5], terms[2000]) = (small, 0.0);
        assert_eq!(
            sum(vector(device, &terms)?, ..)?.to_scalar::<f32>()?,
            small,
            "beside 2^{exponent}"
        );
    }
    Ok(())
}

fn a_scatter_is_the_same_in_any_order(device: &Device) -> Verdict {
    let (mut terms, mut rng) = ([33_554_432.0f32, 1.0, -33_554_432.0, 1.0], Rng::with_seed(1));
    for _ in 0..12 {
        let found = index_add(
            vector(device, &[0f32])?,
            0,
            vector(device, &[0; 4])?,
            vector(device, &terms)?,
        )?;
        assert_eq!(found.to_vec::<f32>()?, [2.0]);
        rng.shuffle(&mut terms);
    }
    Ok(())
}

fn an_accumulator_takes_weights_of_one_dtype(device: &Device) -> Verdict {
    let (labels, weights) = (vector(device, &[0, 1])?, vector(device, &[0.5f32, 2.0])?);
    let mut totals = accumulated(&labels, &weights)?;
    assert_refused(totals.update(&labels, &labels), "invalid_argument", "every batch has weights");
    assert_refused(
        totals.update_weighted(&labels, &labels, &labels),
        "invalid_argument",
        "none of i32",
    );
    let stray = tensor(device, &[0, 2], &[2])?;
    let refusal = totals.update_weighted(&stray, &labels, &weights).and_then(|()| totals.counts());
    assert_refused(refusal, "label_out_of_range", "[1]");
    assert_eq!(totals.counts()?.to_vec::<f64>()?, [1.0, 0.0, 0.0, 4.0]);
    totals.reset()?;
    assert_eq!(totals.counts()?.to_vec::<f64>()?, [0.0; 4]);
    Ok(())
}
