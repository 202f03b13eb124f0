//! Histograms with given edges, weights, axes or several dimensions.

use crate::every_op::Form;
use crate::large::Scale;
use crate::sanitizer::Bench;
use crate::suite::Suite;
use crate::support::{assert_refused, assert_works, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use twinops::{
    BinRule, CountOptions, DType, Device, HistogramAccumulator, HistogramOptions, Result, Tensor,
    histogram, histogram_with, histogram2d, histogramdd,
};

inventory::submit!(Suite {
    name: "ruled",
    trials: || {
        let tests = named![
            each_slice_gets_its_own_histogram,
            an_accumulator_keeps_slices_apart,
            quantiles_between_far_edges,
            blocks_take_several_turns_and_several_slices,
            bad_arguments
        ];
        on_each(Target::ALL, "ruled", tests)
    },
    forms: &[
        Form {
            name: "histogram of columns",
            call: |x, y| counts(x, 5, CountOptions::new().over(0).weights(y)),
            into: None
        },
        Form {
            name: "histogram2d",
            call: |x, y| {
                let [x, y] =
                    [x, y].map(|matrix| matrix.slice(1, ..1, 1)?.reshape(&matrix.shape()[..1]));
                Ok(histogram2d(x?, y?, [3, 4], CountOptions::new())?.counts)
            },
            into: None,
        },
    ],
    jobs: &[
        ("bins by a rule", |x, _| counts(x, BinRule::Auto, CountOptions::new().density(true))),
        ("histogramdd with edges", |x, y| {
            let edges = vector(&Device::cpu(), &[0, 1, 4])?;
            let (x, y) = (x.reshape(&[x.len()])?, y.reshape(&[y.len()])?);
            let coordinates = [(&*x, 2.into()), (&*y, (&edges).into()), (&*x, 3.into())];
            Ok(histogramdd(&coordinates, CountOptions::new().weights(&y))?.counts)
        }),
    ],
    foreign_bools: &[("rows", |x| counts(x, 2, CountOptions::new().over(1).weights(x)))],
    absurd: named![countless_cells],
    large: named![every_element],
    sanitizer: &[(
        "ruled",
        &["histogram_ruling", "histogram_on_", "histogram_in_space"],
        histograms
    )],
    ..Suite::EMPTY
});

fn counts<'a>(
    x: &Tensor,
    bins: impl Into<twinops::Bins<'a>>,
    options: CountOptions<'_>,
) -> Result<Tensor> {
    Ok(histogram_with(x, bins, options)?.counts)
}

fn each_slice_gets_its_own_histogram(device: &Device) -> Verdict {
    let mut rng = fastrand::Rng::with_seed(1);
    let values: Vec<_> = (0..500 * 6).map(|at| rng.f32() * (at % 6) as f32).collect();
    let x = tensor(device, &values, &[500, 6])?;
    let all = histogram_with(&x, 7, CountOptions::new().over(0))?;
    for column in 0..6 {
        let own = histogram(x.slice(1, column..=column, 1)?, 7)?;
        assert_eq!(all.counts.slice(0, column..=column, 1)?.to_bytes()?, own.counts.to_bytes()?);
        assert_eq!(all.edges.slice(0, column..=column, 1)?.to_bytes()?, own.edges.to_bytes()?);
    }
    Ok(())
}

/// On the tiny card, blocks share the one row and load ahead, or reuse their counters for the many.
fn blocks_take_several_turns_and_several_slices(device: &Device) -> Verdict {
    let (mut rng, edges) = (fastrand::Rng::with_seed(1), vector(device, &[0f32, 1.0, 2.0, 9.0])?);
    for [rows, len] in [[1, 12_000], [9, 1200]] {
        let values: Vec<_> = (0..rows * len).map(|_| rng.f32() * 3.0).collect();
        let mut expected = vec![0i64; rows * 3];
        for (at, &value) in values.iter().enumerate() {
            expected[at / len * 3 + (value as usize).min(2)] += 1;
        }
        let x = tensor(device, &values, &[rows, len])?;
        let found = counts(&x, &edges, CountOptions::new().over(1))?;
        assert_eq!(found.to_vec::<i64>()?, expected, "{rows} rows");
    }
    Ok(())
}

fn an_accumulator_keeps_slices_apart(device: &Device) -> Verdict {
    let edges = vector(device, &[0.0, 1.0, 10.0])?;
    let new = |device| {
        HistogramAccumulator::with_edges(device, DType::F32, edges.to_device(device)?)?.over(0)
    };
    let (cpu, batch) = (Device::cpu(), [0.5f32, 5.0, 10.0, 11.0, f32::NAN, 1.0]);
    let (mut ours, mut theirs) = (new(device)?, new(&cpu)?);
    ours.update(tensor(device, &batch, &[3, 2])?)?;
    theirs.update(tensor(&cpu, &batch[..2], &[1, 2])?)?;
    ours.merge(&theirs)?;
    assert_refused(ours.merge(&new(device)?.over(1)?), "invalid_argument", "different axes");
    assert_refused(ours.update(tensor(device, &batch, &[2, 3])?), "shape_mismatch", "[2] and [3]");
    assert_eq!(ours.histogram()?.counts.to_vec::<i64>()?, [2, 1, 0, 3]);
    assert_eq!((ours.outliers()?.nan, ours.outliers()?.overflow), (1, 1));
    Ok(())
}

fn quantiles_between_far_edges(device: &Device) -> Verdict {
    let of = |edges: &[f64]| {
        let mut seen =
            HistogramAccumulator::with_edges(device, DType::F64, vector(device, edges)?)?;
        seen.update(vector(device, &[-2.0, 0.5])?)?;
        seen.quantiles(&[0.0, 0.5, 1.0])
    };
    let lowest = f64::NEG_INFINITY;
    assert_eq!(of(&[lowest, 0.0, 1.0])?, [lowest, lowest, 0.5]);
    let far = 2f64.powi(1023);
    assert_eq!(of(&[-far, far])?, [-far / 2.0, 0.0, far / 2.0]);
    Ok(())
}

fn bad_arguments(device: &Device) -> Verdict {
    let (x, plain) = (vector(device, &[1.0f32, f32::NAN])?, CountOptions::new);
    assert_refused(
        counts(&x, &vector(device, &[0, 2, 1])?, plain()),
        "invalid_argument",
        "edge 2 is 1",
    );
    assert_refused(counts(&x, &vector(device, &[0])?, plain()), "invalid_argument", "two or more");
    assert_refused(counts(&x, 3, plain().over(0)), "non_finite_range", "NaN");
    assert_refused(
        counts(&x, BinRule::Auto, plain().weights(&x)),
        "invalid_argument",
        "no weights",
    );
    assert_refused(
        counts(&x, 3, plain().weights(&vector(device, &[1])?)),
        "shape_mismatch",
        "[2] and [1]",
    );
    assert_works(device)
}

fn countless_cells(device: &Device) -> Verdict {
    let (x, plain) = (vector(device, &[0.0, 1.0])?, CountOptions::new);
    assert_refused(histogram2d(&x, &x, [1 << 20; 2], plain()), "out_of_memory", "no room for");
    assert_refused(histogram2d(&x, &x, [1 << 29; 2], plain()), "invalid_argument", "2^46");
    assert_refused(
        counts(&*x.broadcast_to(&[1 << 40, 2])?, 2, plain().over(1)),
        "invalid_argument",
        "slices are past",
    );
    assert_works(device)
}

fn every_element(device: &Device, scale: &Scale) -> Verdict {
    let (x, usual) = (scale.marked(device, 1u8, 2)?, scale.len() as i64 - 3);
    let (edges, plain) = (vector(device, &[0.0, 1.5, 9.0])?, CountOptions::new);
    assert_eq!(counts(&x, &edges, plain().weights(&x))?.to_vec::<i64>()?, [usual, 6]);
    assert_eq!(
        histogram2d(&x, &x, [&edges; 2], plain())?.counts.to_vec::<i64>()?,
        [usual, 0, 0, 3]
    );
    let table = x.slice(0, 77.., 1)?.reshape(&[scale.limit() / 2, 2])?;
    let half = scale.limit() as i64 / 2;
    assert_eq!(counts(&table, &edges, plain().over(0))?.to_vec::<i64>()?, [half, 0, half - 3, 3]);
    Ok(())
}

fn histograms(bench: &mut Bench<'_>) -> Result<()> {
    let (edges, equal) =
        (vector(bench.device, &[0, 1, 50, 60])?, HistogramOptions::new(9).range(0.0, 90.0));
    for weights in [None, Some(DType::F32), Some(DType::F64)] {
        let weights = weights.map(|dtype| bench.random(dtype, &[301, 5], 99)).transpose()?;
        let options = weights.iter().fold(CountOptions::new(), CountOptions::weights);
        for dtype in [DType::F32, DType::F64] {
            let x = bench.random(dtype, &[301, 5], 99)?;
            bench.keep(&counts(&x, &edges, options.clone())?)?;
            bench.keep(&counts(&x, equal, options.clone().over(0))?)?;
            bench.keep(&counts(&x, 9, options.clone().over(0))?)?;
        }
    }
    let x = bench.random(DType::F32, &[3001], 99)?;
    assert!(counts(&x, &x, CountOptions::new()).is_err());
    bench.keep(&histogram2d(&x, x.slice(0, .., -1)?, [equal; 2], CountOptions::new())?.counts)
}
