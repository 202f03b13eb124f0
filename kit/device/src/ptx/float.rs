//! The float functions that are single instructions.

use core::arch::asm;

/// The functions that IEEE 754 defines to the last bit, so that any implementation will do.
pub struct Exact<T>(T);

macro_rules! exact {
    ($float:ty, $class:ident: $($name:ident($($x:ident),+) = $text:literal;)+) => {
        impl Exact<$float> {$(
            pub fn $name($($x: $float),+) -> $float {
                let result;
                // SAFETY: computes between registers.
                unsafe {
                    asm!($text, out($class) result, $(in($class) $x,)+ options(pure, nomem, nostack));
                }
                result
            }
        )+}
    };
}

exact! {
    f32, reg32:
    sqrt(x) = "sqrt.rn.f32 {}, {};";
    fma(x, y, z) = "fma.rn.f32 {}, {}, {}, {};";
    floor(x) = "cvt.rmi.f32.f32 {}, {};";
    ceil(x) = "cvt.rpi.f32.f32 {}, {};";
    trunc(x) = "cvt.rzi.f32.f32 {}, {};";
}

exact! {
    f64, reg64:
    sqrt(x) = "sqrt.rn.f64 {}, {};";
    fma(x, y, z) = "fma.rn.f64 {}, {}, {}, {};";
    floor(x) = "cvt.rmi.f64.f64 {}, {};";
    ceil(x) = "cvt.rpi.f64.f64 {}, {};";
    trunc(x) = "cvt.rzi.f64.f64 {}, {};";
}
