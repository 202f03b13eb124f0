//! `quantile` and `quantiles`

use crate::every_op::Form;
use crate::large::Scale;
use crate::sanitizer::Bench;
use crate::suite::Suite;
use crate::support::{assert_refused, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use twinops::{DType, Device, Result, quantile, quantiles};

inventory::submit!(Suite {
    name: "quantile",
    trials: || on_each(
        Target::ALL,
        "quantile",
        named![
            they_are_the_sorted_elements,
            a_long_slice_takes_longer_digits,
            they_are_measured_from_the_nearer_element,
            a_midpoint_is_measured_from_the_upper_element,
            bad_arguments
        ]
    ),
    forms: &[Form { name: "quantiles", call: |x, _| quantiles(x, &[0.3, 0.5], ..), into: None }],
    foreign_bools: &[("quantiles", |x| quantiles(x, &[0.1, 0.5, 1.0], ..))],
    large: named![every_element],
    sanitizer: &[("quantile", &["quantile_"], medians)],
    ..Suite::EMPTY
});

fn they_are_the_sorted_elements(device: &Device) -> Verdict {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut values: Vec<_> =
        (0..3 * 1025).map(|_| (rng.f32() - 0.5) * 2f32.powi(rng.i32(-9..9))).collect();
    values[7] = f32::NAN;
    let found =
        quantiles(tensor(device, &values, &[3, 1025])?, &[0.0, 0.25, 1.0], 1)?.to_vec::<f64>()?;
    values.chunks_mut(1025).for_each(|row| row.sort_by(f32::total_cmp));
    for (found, rank) in found.chunks(3).zip([0, 256, 1024]) {
        assert!(found[0].is_nan());
        assert_eq!(found[1..], [1, 2].map(|row| f64::from(values[row * 1025 + rank])));
    }
    Ok(())
}

fn a_long_slice_takes_longer_digits(device: &Device) -> Verdict {
    const LAST: usize = 1 << 15;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut doubles: Vec<_> =
        (0..=LAST).map(|_| (rng.f64() - 0.5) * 2f64.powi(rng.i32(-9..9))).collect();
    let mut ints: Vec<_> = (0..=LAST).map(|_| rng.i32(..)).collect();
    let found = [vector(device, &doubles)?, vector(device, &ints)?]
        .map(|x| quantile(x, 0.25, ..)?.to_scalar::<f64>());
    doubles.sort_by(f64::total_cmp);
    ints.sort_unstable();
    for (found, expected) in found.into_iter().zip([doubles[LAST / 4], ints[LAST / 4].into()]) {
        assert_eq!(found?, expected);
    }
    Ok(())
}

/// As in NumPy. From the lower one, this would round to 0.52.
fn they_are_measured_from_the_nearer_element(device: &Device) -> Verdict {
    assert_eq!(
        quantile(vector(device, &[0.1, 0.7])?, 0.7, ..)?.to_scalar::<f64>()?,
        0.5199999999999999
    );
    Ok(())
}

/// As in NumPy. From the lower one, this would round to 0.4.
fn a_midpoint_is_measured_from_the_upper_element(device: &Device) -> Verdict {
    let median = quantile(vector(device, &[0.1, 0.7])?, 0.5, ..)?;
    assert_eq!(median.to_scalar::<f64>()?, 0.39999999999999997);
    Ok(())
}

fn bad_arguments(device: &Device) -> Verdict {
    let x = vector(device, &[1, 2])?;
    assert_refused(quantile(&x, f64::NAN, ..), "invalid_argument", "from 0 to 1, not NaN");
    assert_refused(quantile(&x, 0.5, 1), "invalid_argument", "no axis 1");
    assert_refused(quantile(x.slice(0, ..0, 1)?, 0.5, ..), "invalid_argument", "no elements");
    Ok(())
}

fn every_element(device: &Device, scale: &Scale) -> Verdict {
    let before_the_marks = (scale.len() - 5) as f64 / (scale.len() - 1) as f64;
    let found = quantiles(scale.marked(device, 1u8, 2)?, &[0.5, before_the_marks, 1.0], ..)?;
    assert_eq!(found.to_vec::<f64>()?, [1.0, 1.0, 2.0]);
    Ok(())
}

fn medians(bench: &mut Bench<'_>) -> Result<()> {
    [(DType::F16, [3, 1001]), (DType::U8, [2100, 3])].iter().try_for_each(|(dtype, shape)| {
        let x = bench.random(*dtype, shape, 256)?;
        bench.keep(&quantile(x, 0.5, 1)?)
    })
}
