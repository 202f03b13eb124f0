//! Bad arguments, bad data, and requests that are too large.

use crate::data_errors::{FIRST, TURN, error_of, planted};
use crate::outputs::assert_could_overflow;
use crate::shortages::assert_out_of_memory;
use crate::support::{assert_refused, assert_works, vector};
use crate::target::{Target, Test, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    DType, Device, Error, HistogramAccumulator, HistogramOptions, Tensor, f16, histogram,
    histogram_into,
};

pub const ABSURD: &[Test] = named![bins];

pub fn trials() -> Vec<Trial> {
    let tests = named![
        a_value_that_is_not_finite,
        a_range_too_narrow_for_its_bins,
        counts_that_could_overflow_are_refused,
        a_huge_result_is_out_of_memory
    ];
    let on_the_cpu = [
        #[cfg(target_os = "linux")]
        Trial::test(
            "absurd::histogram::results_that_fit_only_one_at_a_time",
            results_that_fit_only_one_at_a_time,
        ),
    ];
    on_each(Target::ALL, "histogram", tests).into_iter().chain(on_the_cpu).collect()
}

fn bins(device: &Device) -> Verdict {
    let x = vector(device, &[0.0f64, 1.0])?;
    for (bins, kind, words) in [
        (1 << 40, "out_of_memory", "no room for"),
        (1 << 47, "invalid_argument", "2^46"),
        (usize::MAX, "invalid_argument", "2^46"),
    ] {
        assert_refused(histogram(&x, bins), kind, words);
        let options = HistogramOptions::new(bins).range(0.0, 1.0);
        assert_refused(histogram(&x, options), kind, words);
        assert_refused(HistogramAccumulator::new(device, DType::F64, options), kind, words);
    }
    assert_works(device)
}

/// The allocator grants both the counts and the edges. Should they pass, there are too many edges for
/// `f16`, so nothing is written.
#[cfg(target_os = "linux")]
fn results_that_fit_only_one_at_a_time() -> Verdict {
    let report = std::fs::read_to_string("/proc/meminfo")?;
    let totals =
        report.lines().filter(|line| line.starts_with("MemTotal") || line.starts_with("SwapTotal"));
    let kilobytes: usize =
        totals.filter_map(|line| line.split_whitespace().nth(1)?.parse::<usize>().ok()).sum();
    let options = HistogramOptions::new((kilobytes << 10) / 9).range(0.0, 1.0);
    let x = Tensor::zeros(&Device::cpu(), DType::F16, &[1])?;
    assert_refused(histogram(&x, options), "out_of_memory", "on cpu");
    assert_refused(
        HistogramAccumulator::new(x.device(), x.dtype(), options),
        "out_of_memory",
        "on cpu",
    );
    Ok(())
}

fn a_value_that_is_not_finite(device: &Device) -> Verdict {
    let values = [0.5, f32::NEG_INFINITY, f32::NAN];
    for x in [planted(device, values)?, planted(device, values.map(f16::from_f32))?] {
        let error = error_of(device, || histogram(x.permute(TURN)?, 10))?;
        let Error::NonFiniteRange { position, value, .. } = error else { panic!("{error:?}") };
        assert_eq!((position, value), (Some(FIRST.to_vec()), f64::NEG_INFINITY));
    }
    Ok(())
}

fn a_range_too_narrow_for_its_bins(device: &Device) -> Verdict {
    let x = planted(device, [16_777_218f32, 16_777_220.0, 16_777_216.0])?;
    let error = error_of(device, || histogram(&x, 3))?;
    let Error::TooManyBins { bins: 3, low, high, edge_type: DType::F32, .. } = error else {
        panic!("{error:?}")
    };
    assert_eq!([low, high], [16_777_216.0, 16_777_220.0]);
    Ok(())
}

fn counts_that_could_overflow_are_refused(device: &Device) -> Verdict {
    let (byte, mut out) = (vector(device, &[0u8])?, Tensor::zeros(device, DType::I32, &[2])?);
    assert_could_overflow(histogram_into(byte.broadcast_to(&[1 << 31])?, 2, &mut out));
    Ok(())
}

fn a_huge_result_is_out_of_memory(device: &Device) -> Verdict {
    assert_out_of_memory(device, histogram(vector(device, &[1.0f64])?, 1 << 45))
}
