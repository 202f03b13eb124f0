//! The quick forms of a value's bin against the plain one, on and around edges.

use fastrand::Rng;
use twinops_kernels::dtype::DType;
use twinops_kernels::keys::{Extremes, Order};
use twinops_kernels::number::Number;
use twinops_kernels::ops::histogram::binning::{Binning, Bins, Precision};
use twinops_kernels::ops::histogram::outliers::KINDS;
use twinops_kernels::ops::histogram::quick::{EdgeFloat, Quick};

const BINNINGS: u64 = 3000;
const EDGES: usize = 12;

/// Bins of any size that `R` holds, often as many and as far from zero as steady edges allow.
fn nasty_binning<R: EdgeFloat + Number>(rng: &mut Rng) -> Binning {
    let (edge_type, digits, exponent) = match R::DTYPE {
        DType::F32 => (Precision::Single, 24.0, 128.0),
        _ => (Precision::Double, 53.0, 1024.0),
    };
    let mut power = |low: f64, high: f64| (low + (high - low) * rng.f64()).exp2();
    let count = power(0.0, f64::min(digits - 2.0, 31.0)) as u64;
    let limit = power(digits - 5.0, digits - 1.0);
    let offsets = [0.0, -(count as f64) / 2.0, power(0.0, digits), limit, -limit];
    let steps = [
        1.0,
        power(-8.0, 8.0),
        power(-exponent, exponent),
        power(-exponent - 2.0, 6.0 - exponent),
        power(exponent - 4.0, exponent) / count as f64,
    ];
    let step = rng.choice(steps).unwrap();
    let low = rng.choice(offsets).unwrap() * step;
    let high = low + count as f64 * step;
    let bins = Bins { count, edge_type, clamp: rng.bool() };
    let over_data = |dtype, bits: [u64; 2]| {
        let [min, max] = bits.map(|bits| Order::of(dtype).key(bits));
        Binning::over_data(bins, dtype, Extremes::of(min, max))
    };
    match rng.u8(..4) {
        0 if R::DTYPE == DType::F64 => {
            let scale = rng.i64(1..2000);
            over_data(DType::I64, [low, high].map(|end| (end as i64).saturating_mul(scale) as u64))
        }
        0 | 1 => over_data(R::DTYPE, [low, high].map(|end| R::narrow(end).to_bits())),
        _ => Binning::over_range(bins, low, high),
    }
}

fn agrees_with_the_plain_bin<R: EdgeFloat + Number + Into<f64>>() {
    let mut steady = 0;
    for seed in 0..BINNINGS {
        let rng = &mut Rng::with_seed(seed);
        let binning = nasty_binning::<R>(rng);
        let Some(quick) = Quick::<R>::new(&binning) else { continue };
        steady += 1;
        let count = binning.bins.count;
        let check = |value: R| {
            let (wide, bin) = (value.into(), binning.bin(value.into()));
            let mut noted = KINDS;
            let bins = quick.bins([value], |[kind]| noted = kind);
            assert_eq!(bins, [quick.bin_or_count(value)], "{wide:e} in {binning:?}");
            let kind = bin.map_or(binning.outlier_kind(wide), |_| KINDS);
            assert_eq!(noted, kind, "{wide:e} in {binning:?}");
            let or_count = u64::from(quick.bin_or_count(value));
            assert_eq!(or_count, bin.unwrap_or(count), "{wide:e} in {binning:?}");
        };
        for special in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0] {
            check(R::narrow(special));
        }
        for bin in [0, count - 1].into_iter().chain((0..EDGES).map(|_| rng.u64(..count))) {
            assert!(binning.has_width(bin), "bin {bin} of {binning:?}");
            let [lower, upper] = [bin, bin + 1].map(|index| binning.edge(index));
            for value in [lower, lower + (upper - lower) / 2.0, upper] {
                let bits = R::narrow(value).to_bits();
                (-2..=2).for_each(|ulps| check(R::from_bits(bits.wrapping_add_signed(ulps))));
            }
        }
    }
    assert!(steady > BINNINGS / 4, "only {steady} binnings were steady");
}

#[test]
fn quick_bins_are_exact_in_f32() {
    agrees_with_the_plain_bin::<f32>();
}

#[test]
fn quick_bins_are_exact_in_f64() {
    agrees_with_the_plain_bin::<f64>();
}
