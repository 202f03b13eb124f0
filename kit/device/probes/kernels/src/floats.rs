//! Every float function.

use crate::Args;
use twinops_device::math::*;
use twinops_device::{kernels, thread};

#[rustfmt::skip]
pub fn all<T: GpuFloat>(x: T, y: T) -> [T; 40] {
    let (sine, cosine) = x.sin_cos();
    [
        floor(x), ceil(x), round(x), trunc(x), fract(x), abs(x), signum(x), copysign(x, y),
        mul_add(x, y, x), div_euclid(x, y), rem_euclid(x, y), powi(x, -3), powf(x, y), sqrt(x),
        cbrt(x), hypot(x, y), exp(x), exp2(x), exp_m1(x), ln(x), ln_1p(x), log(x, y), log2(x),
        log10(x), sin(x), cos(x), tan(x), asin(x), acos(x), atan(x), atan2(x, y), sinh(x), cosh(x),
        tanh(x), asinh(x), acosh(x), atanh(x), sine, cosine, erf(x),
    ]
}

unsafe fn operands(args: &Args) -> [f64; 2] {
    args.words.cast::<[f64; 2]>().add(thread::index()).load()
}

unsafe fn narrow(args: &Args) {
    let [x, y] = operands(args);
    args.write(all(x as f32, y as f32).map(|result| f64::from(result).to_bits()));
}

unsafe fn wide(args: &Args) {
    let [x, y] = operands(args);
    args.write(all(x, y).map(f64::to_bits));
}

kernels! {
    Args, threads = 256, resident = 1;
    maths_f32 = narrow;
    maths_f64 = wide;
}
