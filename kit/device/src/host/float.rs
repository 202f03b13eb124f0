//! The float functions that are single instructions on the device.

/// The functions that IEEE 754 defines to the last bit, so that any implementation will do.
pub struct Exact<T>(T);

macro_rules! exact {
    ($float:ty) => {
        exact!($float: sqrt(x) = sqrt, fma(x, y, z) = mul_add, floor(x) = floor, ceil(x) = ceil,
            trunc(x) = trunc);
    };
    ($float:ty: $($name:ident($($x:ident),+) = $method:ident),+) => {
        impl Exact<$float> {$(
            #[inline]
            pub fn $name($($x: $float),+) -> $float {
                <$float>::$method($($x),+)
            }
        )+}
    };
}

exact!(f32);
exact!(f64);
