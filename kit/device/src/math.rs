//! Float functions that give the same bits on a card, in the simulator and in a twin, but for the
//! sign and payload of a NaN. Each takes `f32` or `f64`.
//!
//! Call them as functions. Where `std` is linked, `x.exp()` is std's, whose last bits may differ.
//!
//! ```
//! use twinops_device::math;
//!
//! assert_eq!(math::exp(1f32), core::f32::consts::E);
//! ```

use crate::form::Exact;
use crate::instruction::Addend;
use libm::Libm;

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($x:ident $(, $other:ident)*) = $body:expr;)+) => {
        /// The functions of [`math`](crate::math) as methods of `f32` and `f64`, for the device, where
        /// `std` does not supply them.
        pub trait GpuFloat: Addend + PartialOrd {
            $($(#[$doc])* fn $name(self $(, $other: Self)*) -> Self;)+
            /// See [`powi`].
            fn powi(self, n: i32) -> Self;
            /// The sine and the cosine.
            fn sin_cos(self) -> (Self, Self) {
                (self.sin(), self.cos())
            }
        }

        $(
            $(#[$doc])*
            #[inline]
            pub fn $name<T: GpuFloat>($x: T $(, $other: T)*) -> T {
                $x.$name($($other),*)
            }
        )+

        functions!(@for f32: $($name($x $(, $other)*) = $body;)+);
        functions!(@for f64: $($name($x $(, $other)*) = $body;)+);
    };
    (@for $float:ty: $($name:ident($x:ident $(, $other:ident)*) = $body:expr;)+) => {
        impl GpuFloat for $float {
            $(
                #[inline]
                fn $name(self $(, $other: Self)*) -> Self {
                    let $x = self;
                    $body
                }
            )+

            #[inline]
            fn powi(self, n: i32) -> Self {
                let (mut power, mut square, mut bits) = (1.0, self, n.unsigned_abs());
                while bits != 0 {
                    if bits & 1 == 1 {
                        power *= square;
                    }
                    (square, bits) = (square * square, bits >> 1);
                }
                if n < 0 { 1.0 / power } else { power }
            }
        }
    };
}

functions! {
    /// The greatest integer that is not above `x`.
    floor(x) = Exact::<Self>::floor(x);
    /// The least integer that is not below `x`.
    ceil(x) = Exact::<Self>::ceil(x);
    /// The nearest integer, with ties away from zero.
    round(x) = Libm::<Self>::round(x);
    /// The integer part of `x`.
    trunc(x) = Exact::<Self>::trunc(x);
    /// `x` less its integer part.
    fract(x) = x - Exact::<Self>::trunc(x);
    /// `x` without its sign.
    abs(x) = x.abs();
    /// 1 with the sign of `x`, or NaN for a NaN.
    signum(x) = x.signum();
    /// `x` with the sign of `sign`.
    copysign(x, sign) = x.copysign(sign);
    /// `x * a + b`, rounded once.
    mul_add(x, a, b) = Exact::<Self>::fma(x, a, b);
    /// `x % y`, which as an operator gives other results on a card.
    fmod(x, y) = Libm::<Self>::fmod(x, y);
    /// The quotient that goes with [`rem_euclid`].
    div_euclid(x, y) = {
        let quotient = Exact::<Self>::trunc(x / y);
        if Libm::<Self>::fmod(x, y) < 0.0 { quotient - y.signum() } else { quotient }
    };
    /// The least remainder of `x / y` that is not negative.
    rem_euclid(x, y) = {
        let remainder = Libm::<Self>::fmod(x, y);
        if remainder < 0.0 { remainder + y.abs() } else { remainder }
    };
    /// `x` to the power `y`.
    powf(x, y) = Libm::<Self>::pow(x, y);
    /// The square root.
    sqrt(x) = Exact::<Self>::sqrt(x);
    /// The cube root.
    cbrt(x) = Libm::<Self>::cbrt(x);
    /// The length of the vector `(x, y)`.
    hypot(x, y) = Libm::<Self>::hypot(x, y);
    /// e to the power `x`.
    exp(x) = Libm::<Self>::exp(x);
    /// 2 to the power `x`.
    exp2(x) = Libm::<Self>::exp2(x);
    /// `exp(x) - 1`, accurate near 0.
    exp_m1(x) = Libm::<Self>::expm1(x);
    /// The natural logarithm.
    ln(x) = Libm::<Self>::log(x);
    /// `ln(1 + x)`, accurate near 0.
    ln_1p(x) = Libm::<Self>::log1p(x);
    /// `ln(x) / ln(base)`.
    log(x, base) = Libm::<Self>::log(x) / Libm::<Self>::log(base);
    /// The logarithm to base 2.
    log2(x) = Libm::<Self>::log2(x);
    /// The logarithm to base 10.
    log10(x) = Libm::<Self>::log10(x);
    /// The sine of an angle in radians.
    sin(x) = Libm::<Self>::sin(x);
    /// The inverse sine, in radians.
    asin(x) = Libm::<Self>::asin(x);
    /// The hyperbolic sine.
    sinh(x) = Libm::<Self>::sinh(x);
    /// The inverse hyperbolic sine.
    asinh(x) = Libm::<Self>::asinh(x);
    /// The cosine of an angle in radians.
    cos(x) = Libm::<Self>::cos(x);
    /// The inverse cosine, in radians.
    acos(x) = Libm::<Self>::acos(x);
    /// The hyperbolic cosine.
    cosh(x) = Libm::<Self>::cosh(x);
    /// The inverse hyperbolic cosine.
    acosh(x) = Libm::<Self>::acosh(x);
    /// The tangent of an angle in radians.
    tan(x) = Libm::<Self>::tan(x);
    /// The inverse tangent, in radians.
    atan(x) = Libm::<Self>::atan(x);
    /// The hyperbolic tangent.
    tanh(x) = Libm::<Self>::tanh(x);
    /// The inverse hyperbolic tangent.
    atanh(x) = Libm::<Self>::atanh(x);
    /// The angle of the point `(other, x)`, in radians.
    atan2(x, other) = Libm::<Self>::atan2(x, other);
    /// The error function.
    erf(x) = Libm::<Self>::erf(x);
}

/// `x` to the power `n`, by repeated squaring.
#[inline]
pub fn powi<T: GpuFloat>(x: T, n: i32) -> T {
    x.powi(n)
}
