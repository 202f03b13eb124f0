use crate::rig::{line, run};
use std::sync::Arc;
use twinops_probe_kernels::floats as probes;
use twinops_runtime::Gpu;

#[rustfmt::skip]
const OPERANDS: [f64; 32] = [
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.5, -2.5, 0.1, -0.3, 0.75, 0.999, 1.001, 3.0, -7.25, 10.0,
    33.3, 88.0, -100.0, 700.0, -740.0, 12_345.678, 1e10, -1e22, 3e38, 1e300, 1e-5, 1e-40, 5e-324,
    f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
];

/// The probe's functions but the last, as std has them.
#[rustfmt::skip]
fn by_std(x: f64, y: f64) -> [f64; 39] {
    [
        x.floor(), x.ceil(), x.round(), x.trunc(), x.fract(), x.abs(), x.signum(), x.copysign(y),
        x.mul_add(y, x), x.div_euclid(y), x.rem_euclid(y), x.powi(-3), x.powf(y), x.sqrt(),
        x.cbrt(), x.hypot(y), x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.ln_1p(), x.log(y), x.log2(),
        x.log10(), x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(y), x.sinh(),
        x.cosh(), x.tanh(), x.asinh(), x.acosh(), x.atanh(), x.sin(), x.cos(),
    ]
}

pub fn maths(gpu: &Arc<Gpu>) {
    let pairs = OPERANDS.map(|x| OPERANDS.map(|y| [x, y]));
    let pairs = pairs.as_flattened();
    let [narrow, wide] = [&probes::maths_f32, &probes::maths_f64]
        .map(|kernel| run(gpu, kernel, line(8, 128), bytemuck::cast_slice(pairs)).unwrap().rows);
    for (i, &[x, y]) in pairs.iter().enumerate() {
        let twins = [probes::all(x as f32, y as f32).map(f64::from), probes::all(x, y)];
        for (row, twin) in [narrow[i], wide[i]].iter().zip(twins) {
            for (function, (&bits, twin)) in row.iter().zip(twin).enumerate() {
                let got = f64::from_bits(bits);
                let is_same = bits == twin.to_bits() || got.is_nan() && twin.is_nan();
                assert!(is_same, "function {function} of {x:e}, {y:e}: {got:e}, not {twin:e}");
            }
        }
        // This shows that each name has its own function, so the bound need not be tight.
        for (function, (got, expected)) in twins[1].into_iter().zip(by_std(x, y)).enumerate() {
            let is_near = got == expected
                || (got - expected).abs() <= 1e-12 * expected.abs() + 1e-320
                || got.is_nan() && expected.is_nan();
            assert!(is_near, "function {function} of {x:e}, {y:e}: {got:e}, not {expected:e}");
        }
    }
    assert!((probes::all(1f64, 0.0)[39] - 0.842_700_792_949_715).abs() < 1e-15, "erf(1)");
}
