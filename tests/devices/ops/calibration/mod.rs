//! The histogram accumulator, and the extremes that give it a range.

mod batches;
mod faults;
mod large;
mod numpy;

use crate::every_op::Form;
use crate::suite::Suite;
use crate::support::{assert_refused, is_shareable, vector};
use crate::target::{Target, Verdict, named, on_each};
use batches::{
    crowded_edges_tally_outliers, every_dtype_agrees_with_one_call,
    every_strategy_tallies_outliers, host_data_of_any_layout_is_streamed,
    the_range_of_the_extremes_is_the_automatic_range,
};
use libtest_mimic::Trial;
use numpy::two_passes_give_numpys_answers;
use twinops::{
    BinaryOp, DType, Device, HistogramAccumulator, HistogramOptions, MinMax, Outliers, Result,
    Tensor, broadcast, histogram, min_max,
};

inventory::submit!(SUITE);

const SUITE: Suite = Suite {
    name: "calibration",
    trials,
    forms: FORMS,
    jobs: faults::JOBS,
    foreign_bools: &[
        ("extremes", |x| Ok(min_max(x)?.to_tensor())),
        ("accumulated counts", |x| {
            let options = HistogramOptions::new(3).range_of(min_max(x)?);
            let mut seen = HistogramAccumulator::new(x.device(), DType::Bool, options)?;
            seen.update(x)?;
            Ok(seen.histogram()?.counts)
        }),
    ],
    large: large::TESTS,
    ..Suite::EMPTY
};

const _: () = is_shareable::<(HistogramAccumulator, MinMax, Outliers)>();

const FORMS: &[Form] = &[
    Form { name: "min_max", call: |x, _| Ok(min_max(x)?.to_tensor()), into: None },
    Form { name: "HistogramAccumulator", call: accumulated_histogram, into: None },
];

fn trials() -> Vec<Trial> {
    let tests = named![
        two_passes_give_numpys_answers,
        every_dtype_agrees_with_one_call,
        the_range_of_the_extremes_is_the_automatic_range,
        crowded_edges_tally_outliers,
        extremes_are_exact,
        quantiles_cross_gaps_and_reach_outliers,
        counts_rebuild_an_accumulator,
        misuse_is_refused_and_counts_nothing,
    ];
    let targets = [Target::Cpu, Target::H100, Target::Tiny, Target::Gpu];
    let mut trials = on_each(&targets, "calibration", tests);
    let strategies: [(_, &[_], _); 3] = [
        (Target::Cpu, &[100, 200_000], 400_000),
        (Target::Cramped, &[895, 896, 3000, 60_000], 16_000),
        (Target::Gpu, &[256, 57_983, 57_984, 200_000, 3_000_000], 1_500_000),
    ];
    trials.extend(strategies.map(|(target, bins, len)| {
        target.trial("calibration::every_strategy_tallies_outliers", 0, move |device| {
            every_strategy_tallies_outliers(device, bins, len)
        })
    }));
    trials.extend([(Target::Tiny, 20), (Target::Gpu, 25_000)].map(|(target, rows)| {
        target.trial("calibration::host_data_of_any_layout_is_streamed", 0, move |device| {
            host_data_of_any_layout_is_streamed(device, rows)
        })
    }));
    let half_a_batch = faults::half_a_batch_is_never_reported;
    trials.push(Trial::test("faults::half_a_histogram_batch_is_never_reported", half_a_batch));
    trials
}

fn accumulated_histogram(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let options = HistogramOptions::new(5).range(1.0, 6.0);
    let mut seen = HistogramAccumulator::new(x.device(), x.dtype(), options)?;
    seen.update(x)?;
    seen.update(y)?;
    Ok(seen.histogram()?.counts)
}

fn as_f64(x: &Tensor) -> Result<Vec<f64>> {
    let cpu = Device::cpu();
    broadcast(BinaryOp::Multiply, &x.to_device(&cpu)?, &vector(&cpu, &[1f64])?)?.to_vec()
}

fn ten_bins() -> HistogramOptions {
    HistogramOptions::new(10).range(0.0, 10.0)
}

fn having_seen(device: &Device, values: &[f32]) -> Result<HistogramAccumulator> {
    let mut seen = HistogramAccumulator::new(device, DType::F32, ten_bins())?;
    seen.update(vector(device, values)?)?;
    Ok(seen)
}

fn extremes_are_exact(device: &Device) -> Verdict {
    let wide = min_max(vector(device, &[u64::MAX - 1, u64::MAX - 2, u64::MAX - 1])?)?;
    assert_eq!(wide.to_tensor().to_vec::<u64>()?, [u64::MAX - 2, u64::MAX - 1]);
    let truths = Tensor::from_bytes(&[7, 200], DType::Bool, &[2])?.to_device(device)?;
    assert_eq!(min_max(&truths)?, min_max(vector(device, &[true])?)?);

    let finite = min_max(vector(device, &[1f32, -3.0])?)?;
    for nan in [f32::NAN, -f32::NAN] {
        let x = vector(device, &[2.0, nan])?;
        let extremes = finite.merge(min_max(&x)?)?;
        assert!(extremes.range().is_some_and(|(min, max)| min.is_nan() && max.is_nan()));
        assert_eq!(min_max(extremes.to_tensor())?, extremes);
        assert_refused(histogram(&x, ten_bins().range_of(extremes)), "non_finite_range", "NaN");
    }
    assert_refused(finite.merge(wide), "invalid_argument", "of f32 and of u64");
    let mismatched = histogram(&truths, ten_bins().range_of(finite));
    assert_refused(mismatched, "invalid_argument", "of f32 data, but the input is bool");
    Ok(())
}

fn quantiles_cross_gaps_and_reach_outliers(device: &Device) -> Verdict {
    const INFINITY: f64 = f64::INFINITY;
    let quantiles = |values: &[f32], levels: &[f64]| having_seen(device, values)?.quantiles(levels);
    assert_eq!(quantiles(&[0.5, f32::NAN, 8.5], &[0.0, 0.25, 1.0])?, [0.5, 2.5, 8.5]);
    assert_eq!(
        quantiles(&[-1.0, 2.5, 3.5, 4.5, 11.0], &[0.0, 0.2, 0.25, 0.75, 0.8, 1.0])?,
        [-INFINITY, -INFINITY, 2.5, 4.5, INFINITY, INFINITY]
    );
    assert_eq!(quantiles(&[-1.0, 11.0], &[0.4, 0.6])?, [-INFINITY, INFINITY]);
    assert!(quantiles(&[f32::NAN], &[0.5])?[0].is_nan() && quantiles(&[], &[0.0])?[0].is_nan());
    for level in [-0.1, 50.0, f64::NAN] {
        assert_refused(quantiles(&[1.0], &[level]), "invalid_argument", &format!("not {level}"));
    }
    Ok(())
}

fn counts_rebuild_an_accumulator(device: &Device) -> Verdict {
    let rebuild = |counts: &Tensor, outliers| {
        HistogramAccumulator::from_counts(device, DType::F32, ten_bins(), counts, outliers)
    };
    let outliers = Outliers { nan: 1, underflow: 2, overflow: 1 << 40 };
    let mut seen = rebuild(&vector(device, &[i32::MAX; 10])?, outliers)?;
    seen.update(vector(device, &[9.5f32, -1.0])?)?;
    let mut again = rebuild(&seen.histogram()?.counts, seen.outliers()?)?;
    again.merge(&seen)?;
    assert_eq!(again.histogram()?.counts.to_vec::<i64>()?[8..], [(1 << 32) - 2, 1 << 32]);
    assert_eq!(again.outliers()?, Outliers { nan: 2, underflow: 6, overflow: 1 << 41 });
    again.reset()?;
    assert_eq!(again.histogram()?.counts.to_vec::<i64>()?, [0; 10]);
    assert_eq!(again.outliers()?, Outliers::default());

    assert_refused(rebuild(&vector(device, &[0; 9])?, outliers), "shape_mismatch", "[9] and [10]");
    assert_refused(rebuild(&vector(device, &[0f64; 10])?, outliers), "invalid_argument", "not f64");
    assert_refused(rebuild(&vector(device, &[-1; 10])?, outliers), "invalid_argument", "negative");
    let zeros = vector(device, &[0; 10])?;
    assert_refused(
        rebuild(&zeros, Outliers { nan: u64::MAX, ..outliers }),
        "invalid_argument",
        "i64",
    );
    let mut full = rebuild(&zeros, Outliers { nan: i64::MAX as u64, ..Outliers::default() })?;
    assert_refused(full.merge(&seen), "invalid_argument", "more than an i64");
    Ok(())
}

fn misuse_is_refused_and_counts_nothing(device: &Device) -> Verdict {
    let new = |dtype, options| HistogramAccumulator::new(device, dtype, options);
    assert_refused(new(DType::F32, 10.into()), "invalid_argument", "need a range");
    let unit = |bins| HistogramOptions::new(bins).range(0.0, 1.0);
    assert_refused(new(DType::F16, unit(9000)), "too_many_bins", "f16_as_f32");
    assert_refused(new(DType::F64, unit(1 << 45)), "out_of_memory", "out of memory");
    assert_refused(new(DType::F64, unit(usize::MAX)), "invalid_argument", "past the limit");

    let mut seen = having_seen(device, &[0.0])?;
    assert_refused(seen.update(vector(device, &[1f64])?), "invalid_argument", "the batch is f64");
    let foreign = vector(&Target::Tiny.open(0)?, &[1f32])?;
    assert_refused(seen.update(&foreign), "invalid_argument", "two devices");
    for other in [
        new(DType::F32, unit(10))?,
        new(DType::F32, HistogramOptions::new(11).range(0.0, 10.0))?,
        new(DType::F32, ten_bins().fixed_width(0.0, 10.0))?,
        new(DType::F64, ten_bins())?,
    ] {
        assert_refused(seen.merge(&other), "invalid_argument", "the same options");
    }
    assert_eq!(seen.histogram()?.counts.to_vec::<i64>()?, [1, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    Ok(())
}
