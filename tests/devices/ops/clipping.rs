//! `QuantileAccumulator`. The wheel's tests compare its thresholds with NumPy's.

use crate::every_op::Form;
use crate::large::Scale;
use crate::sanitizer::Bench;
use crate::suite::Suite;
use crate::support::{assert_refused, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use twinops::{Clipping, DType, Device, QuantileAccumulator, Result, Tensor, astype, quantiles};

inventory::submit!(Suite {
    name: "clipping",
    trials: || on_each(
        Target::ALL,
        "clipping",
        named![
            quantiles_are_within_the_stated_error,
            no_number_is_rounded_to_infinity,
            bad_arguments
        ]
    ),
    forms: &[Form {
        name: "quantile_accumulator",
        call: |x, _| deciles(QuantileAccumulator::new(x.device()), &astype(x, DType::U8)?),
        into: None
    }],
    large: named![every_element],
    sanitizer: &[("clipping", &["calibration_"], both_kernels)],
    ..Suite::EMPTY
});

fn deciles(mut seen: QuantileAccumulator, x: &Tensor) -> Result<Tensor> {
    seen.update(x)?;
    vector(
        &Device::cpu(),
        &seen.quantiles(&Vec::from_iter((0..=10).map(|tenths| f64::from(tenths) / 10.0)))?.concat(),
    )
}

fn quantiles_are_within_the_stated_error(device: &Device) -> Verdict {
    const LEVELS: [f64; 4] = [0.0, 0.25, 0.75, 1.0];
    let mut rng = fastrand::Rng::with_seed(1);
    let values = Vec::from_iter(
        (0..2 * 9001).map(|_| (rng.f64() - 0.3).max(0.0) * 2f64.powi(rng.i32(-5..9))),
    );
    for (dtype, has_channels) in
        [(DType::F16, false), (DType::BF16, true), (DType::F32, false), (DType::F64, true)]
    {
        let x = astype(tensor(device, &values, &[9001, 2])?, dtype)?;
        let new = |device| {
            if has_channels {
                QuantileAccumulator::per_channel(device, -1)
            } else {
                QuantileAccumulator::new(device)
            }
        };
        let (cpu, mut seen) = (Device::cpu(), new(device));
        let mut rest = new(&cpu);
        seen.update(x.slice(0, 500.., 1)?)?;
        rest.update(x.slice(0, ..500, 1)?.to_device(&cpu)?)?;
        rest.update(astype(tensor(&cpu, &[f32::NAN, f32::NEG_INFINITY], &[1, 2])?, dtype)?)?;
        seen.merge(&rest)?;
        let wide = astype(x.to_device(&cpu)?, DType::F64)?;
        let expected = if has_channels {
            quantiles(&wide, &LEVELS, 0)?.permute(&[1, 0])?.to_vec()
        } else {
            quantiles(&wide, &LEVELS, ..)?.to_vec::<f64>()
        }?;
        for (found, expected) in seen.quantiles(&LEVELS)?.concat().into_iter().zip(expected) {
            assert!(
                (found - expected).abs() <= seen.relative_error() * expected,
                "{dtype}: {found} for {expected}"
            );
        }
        assert_eq!(
            (seen.relative_error() == 0.0, seen.non_finite()?.iter().sum()),
            (dtype.size() == 2, 2u64)
        );
    }
    Ok(())
}

fn no_number_is_rounded_to_infinity(device: &Device) -> Verdict {
    let mut seen = QuantileAccumulator::new(device);
    seen.update(vector(device, &[f32::MIN, f32::MAX])?)?;
    let greatest = seen.quantiles(&[1.0])?[0][0];
    assert!(
        seen.non_finite()? == [0] && greatest / f64::from(f32::MAX) >= 1.0 - seen.relative_error()
    );
    Ok(())
}

fn bad_arguments(device: &Device) -> Verdict {
    let (mut seen, x) =
        (QuantileAccumulator::per_channel(device, 1), tensor(device, &[1u8, 2], &[1, 2])?);
    assert_refused(seen.quantiles(&[0.5]), "invalid_argument", "no batch");
    assert_refused(seen.update(x.reshape(&[2])?), "invalid_argument", "[2] has no axis 1");
    seen.update(&x)?;
    assert_refused(seen.update(x.reshape(&[2, 1])?), "invalid_argument", "2 channels, not 1");
    let by_rows = QuantileAccumulator::per_channel(device, 0);
    assert_refused(seen.merge(&by_rows), "invalid_argument", "the same channel axis");
    assert_refused(seen.quantiles(&vec![0.0; (1 << 25) + 1]), "invalid_argument", "2^26 results");
    assert_refused(
        seen.thresholds(Clipping::Entropy { bits: 12 }),
        "invalid_argument",
        "2 to 11 bits, not 12",
    );
    assert_refused(
        seen.merge(&QuantileAccumulator::new(device)),
        "invalid_argument",
        "channel axis",
    );
    assert_eq!(seen.thresholds(Clipping::Mse { bits: 8 })?, [1.0, 2.0]);
    Ok(())
}

fn every_element(device: &Device, scale: &Scale) -> Verdict {
    let found = deciles(QuantileAccumulator::new(device), &scale.marked(device, 1u8, 2)?)?;
    assert_eq!(found.to_vec::<f64>()?[9..], [1.0, 2.0]);
    Ok(())
}

fn both_kernels(bench: &mut Bench<'_>) -> Result<()> {
    let x = bench.random(DType::F32, &[5501, 3], 999)?;
    bench.keep(&deciles(QuantileAccumulator::new(bench.device), &x)?)?;
    bench.keep(&deciles(QuantileAccumulator::per_channel(bench.device, 1), &x)?)
}
