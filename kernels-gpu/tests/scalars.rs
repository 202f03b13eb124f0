//! The hand-written scalar functions against independent ones.

use half::{bf16, f16};
use twinops_kernels::number::{Float, Number};
use twinops_kernels::ops::broadcast::formula::{Apply, Formula, Kind};

struct Pair<T>(T, T);

impl<T: Copy> Apply<T> for Pair<T> {
    type Output = T;

    fn arithmetic(self, f: impl Fn(T, T) -> T + Copy) -> T {
        f(self.0, self.1)
    }

    fn predicate(self, _: impl Fn(T, T) -> bool + Copy) -> T {
        unreachable!("only arithmetic is tested here")
    }
}

fn costly<T: Number>(kind: Kind, x: T, y: T) -> T {
    Formula::new(kind).costly(Pair(x, y)).unwrap()
}

/// Seeded pairs of bit patterns. In every other pair the exponents are close.
fn pairs<T: Float>() -> impl Iterator<Item = (T, T)> {
    let mut state = 1u64;
    let mut next = move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        state ^ state >> 32
    };
    let exponent_top = 0x7e << (8 * size_of::<T>() - 8);
    (0..100_000).map(move |i| {
        let (x, y, shared) = (next(), next(), exponent_top * (i % 2));
        (T::from_bits(x), T::from_bits(y & !shared | x & shared))
    })
}

/// How many values apart two floats are. NaNs are all alike.
fn ulps<T: Float>(x: T, y: T) -> u64 {
    let is_nan = |value: T| f64::is_nan(value.widen().into());
    if is_nan(x) && is_nan(y) { 0 } else { x.to_bits().abs_diff(y.to_bits()) }
}

#[test]
fn remainder_is_exact() {
    for (x, y) in pairs::<f32>() {
        assert_eq!(ulps(costly(Kind::Remainder, x, y), libm::fmodf(x, y)), 0, "{x:e} % {y:e}");
    }
    for (x, y) in pairs::<f64>() {
        assert_eq!(ulps(costly(Kind::Remainder, x, y), libm::fmod(x, y)), 0, "{x:e} % {y:e}");
    }
}

/// NumPy's steps, from the exact remainder.
macro_rules! numpys_divmod {
    ($float:ty, $x:expr, $y:expr) => {{
        let (x, y): ($float, $float) = ($x, $y);
        let (mut rest, zero) = (x % y, 0.0 as $float);
        let mut quotient = (x - rest) / y;
        if rest != 0.0 && (y < 0.0) != (rest < 0.0) {
            (rest, quotient) = (rest + y, quotient - 1.0);
        }
        let floor = quotient.floor() + if quotient - quotient.floor() > 0.5 { 1.0 } else { 0.0 };
        let quotient = if y == 0.0 {
            x / y
        } else if quotient == 0.0 {
            zero.copysign(x / y)
        } else {
            floor
        };
        [quotient, if rest == 0.0 { zero.copysign(y) } else { rest }]
    }};
}

#[test]
fn floor_division_is_numpys_on_both_sides_of_whole_quotients() {
    macro_rules! check {
        ($float:ty) => {
            let near_whole = pairs::<$float>().zip(0..).map(|((x, y), i)| {
                let multiple =
                    y * (x.to_bits() >> 8 >> (i % 56).min(8 * size_of::<$float>() - 9)) as $float;
                ([multiple.next_down(), multiple, -multiple.next_up()][i % 3], y)
            });
            for (x, y) in pairs::<$float>().chain(near_whole) {
                let [quotient, rest] = numpys_divmod!($float, x, y);
                assert_eq!(ulps(costly(Kind::FloorDivide, x, y), quotient), 0, "{x:e} // {y:e}");
                assert_eq!(ulps(costly(Kind::FloorRemainder, x, y), rest), 0, "{x:e} % {y:e}");
                assert_eq!(ulps(costly(Kind::Remainder, x, y), x % y), 0, "fmod({x:e}, {y:e})");
            }
        };
    }
    check!(f32);
    check!(f64);
}

#[test]
fn power_is_within_an_ulp_over_the_whole_range_of_results() {
    let mut rng = fastrand::Rng::with_seed(1);
    for ((any_f32, _), (any_f64, _)) in pairs::<f32>().zip(pairs::<f64>()) {
        // The logarithm's error matters most where its own exponent is 0, and the result's is large.
        let (near_one, reach) =
            (1.0 + (rng.f64() - 0.4) * 0.5f64.powi(rng.i32(0..20) / 7 * 9), rng.f64() * 2.0 - 1.0);
        for x in [any_f32.abs(), near_one as f32] {
            let y = (110.0 * reach / f64::from(x).ln()) as f32;
            let expected = libm::pow(x.into(), y.into()) as f32;
            assert!(ulps(costly(Kind::Power, x, y), expected) <= 1, "{x:e} ** {y:e}");
        }
        for x in [any_f64.abs(), near_one] {
            let y = 760.0 * reach / x.ln();
            assert!(ulps(costly(Kind::Power, x, y), x.powf(y)) <= 2, "{x:e} ** {y:e}");
        }
    }
}

#[test]
fn a_power_that_the_type_holds_is_exact() {
    for (base, exponent) in (-3000i128..3000).flat_map(|base| (0..54).map(move |n| (base, n))) {
        let Some(exact) = base.checked_pow(exponent).filter(|exact| exact.abs() < 1 << 53) else {
            continue;
        };
        assert_eq!(
            costly(Kind::Power, base as f64, exponent.into()),
            exact as f64,
            "{base} ** {exponent}"
        );
        if exact.abs() < 1 << 24 {
            assert_eq!(
                costly(Kind::Power, base as f32, exponent as f32),
                exact as f32,
                "{base} ** {exponent}"
            );
        }
    }
    for root in 1..4096u16 {
        assert_eq!(costly(Kind::Power, f32::from(root).powi(2), 0.5), f32::from(root));
        assert_eq!(costly(Kind::Power, f64::from(root).powi(2), 0.5), f64::from(root));
    }
    for (x, _) in pairs::<f32>() {
        assert_eq!(ulps(costly(Kind::Power, x, 1.0), x), 0, "{x:e}");
    }
    for (x, _) in pairs::<f64>() {
        assert_eq!(ulps(costly(Kind::Power, x, 1.0), x), 0, "{x:e}");
    }
}

#[test]
fn power_has_c99s_special_cases() {
    let sizes = [
        0.0,
        1e-45,
        0.5,
        1.0,
        2.0,
        3.0,
        8388607.5,
        8388609.0,
        16777218.0,
        f32::MAX,
        f32::INFINITY,
        f32::NAN,
    ];
    let values = || sizes.into_iter().flat_map(|size| [size, -size]);
    for (x, y) in values().flat_map(|x| values().map(move |y| (x, y))).chain(pairs()) {
        assert!(ulps(costly(Kind::Power, x, y), libm::powf(x, y)) <= 1, "{x:e} ** {y:e}");
        let (x, y) = (x.into(), y.into());
        assert!(ulps(costly(Kind::Power, x, y), libm::pow(x, y)) <= 1, "{x:e} ** {y:e}");
    }
}

#[test]
fn atan2_is_within_three_ulps() {
    for (x, y) in pairs::<f32>() {
        let expected = libm::atan2(x.into(), y.into()) as f32;
        assert!(ulps(costly(Kind::Atan2, x, y), expected) <= 3, "atan2({x:e}, {y:e})");
    }
    for (x, y) in pairs::<f64>() {
        assert!(ulps(costly(Kind::Atan2, x, y), libm::atan2(x, y)) <= 3, "atan2({x:e}, {y:e})");
    }
}

#[test]
fn every_f16_widens_exactly() {
    for value in (0..=u16::MAX).map(f16::from_bits) {
        assert_eq!(ulps(value.widen(), value.to_f32()), 0, "{value}");
    }
}

#[test]
fn halves_round_correctly_on_both_sides_of_every_tie() {
    for high in (0..=u32::MAX).step_by(1 << 12) {
        for wide in [high.wrapping_sub(1), high, high + 1].map(f32::from_bits) {
            assert_eq!(ulps(f16::narrow(wide), f16::from_f32(wide)), 0, "{wide:e}");
            assert_eq!(ulps(bf16::narrow(wide), bf16::from_f32(wide)), 0, "{wide:e}");
        }
    }
}

#[test]
fn incomplete_gamma_is_accurate_in_every_region() {
    // (a, x, P, Q), from mpmath at 60 digits.
    let cases: [(f64, f64, f64, f64); _] = [
        (1e-20, 1e-05, 1.0, 1.0935719800043694e-19),
        (0.001, 1.4, 0.9998836319652082, 0.00011636803479172012),
        (0.5, 1.5, 0.9167354833364496, 0.0832645166635504),
        (0.75, 1e-200, 1.0880652521310173e-150, 1.0),
        (2.5, 1.0, 0.15085496391539036, 0.8491450360846097),
        (7.25, 600.0, 1.0, 5.352675318330249e-247),
        (15.5, 15.0, 0.48270345068510423, 0.5172965493148958),
        (16.0, 16.0, 0.5332551086122792, 0.46674489138772074),
        (16.0, 33.0, 0.9996233122938345, 0.0003766877061654807),
        (100.0, 30.0, 7.338468632878333e-24, 1.0),
        (300.0, 590.0, 1.0, 3.529997226051208e-40),
        (3000.0, 1800.0, 7.359801195156802e-147, 1.0),
        (1000000.0, 1000001.0, 0.5005319227420676, 0.49946807725793246),
        (1000000000000000.0, 999999000000000.0, 8.976171374845785e-220, 1.0),
        (1000000000000000.0, 1000000030000000.0, 0.828609144694181, 0.17139085530581893),
        (1e+20, 1.000000002e+20, 1.0, 2.7536474667955656e-89),
    ];
    for (a, x, lower, upper) in cases {
        for (parameter, expected) in [(0, lower), (1, upper)] {
            let found = Formula { kind: Kind::Gamma, parameter }.gamma(Pair(a, x)).unwrap();
            assert!(ulps(found, expected) <= 2048, "({a:e}, {x:e}): {found:e}, not {expected:e}");
        }
    }
}
