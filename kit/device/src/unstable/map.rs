//! A scalar function as kernels, and as the loops of their twin.

use super::dtype::DType;
use super::elementwise::{Elements, Operand, Place, Variant};
use super::number::Number;
use super::pack::{Pack, VECTOR_BYTES};
use super::scalar::Scalar;
use crate::alarm::Alarm;
use core::array::from_fn;

/// The packs that a thread has in flight, with `operands` in all.
pub const fn packs(operands: usize) -> usize {
    if operands <= 4 { 4 } else { 2 }
}

/// The elements that make a vector of the widest of these types.
pub const fn pack_len(mut dtypes: &[DType]) -> usize {
    let mut widest = 1;
    while let [first, rest @ ..] = dtypes {
        (widest, dtypes) = (if first.size() > widest { first.size() } else { widest }, rest);
    }
    VECTOR_BYTES / widest
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MapArgs<const K: usize> {
    pub elements: Elements<K>,
    /// Raised by a panic.
    pub alarm: Alarm,
}

/// Applies a function to `len` contiguous elements, given the output's address and then each input's.
pub type Line<const K: usize> = unsafe fn([usize; K], usize);

/// What `#[elementwise]` makes of a function `F` with `K - 1` parameters, for `twinops::map` to run.
/// It can still be called.
pub struct Elementwise<F, const K: usize> {
    function: F,
    parts: Parts<K>,
}

pub struct Parts<const K: usize> {
    pub name: &'static str,
    /// The result's, then each parameter's.
    pub dtypes: [DType; K],
    pub variants: [Variant<MapArgs<K>>; 2],
    /// For any CPU, and on x86-64 for one with AVX2 and FMA.
    pub lines: [Line<K>; 2],
}

impl<F, const K: usize> Elementwise<F, K> {
    /// # Safety
    /// The kernels and loops must all apply one function of those dtypes.
    #[doc(hidden)]
    pub const unsafe fn new(function: F, parts: Parts<K>) -> Self {
        Self { function, parts }
    }

    #[doc(hidden)]
    pub fn parts(&self) -> &Parts<K> {
        &self.parts
    }
}

impl<F, const K: usize> core::ops::Deref for Elementwise<F, K> {
    type Target = F;

    fn deref(&self) -> &F {
        &self.function
    }
}

/// A function of the scalars `Inputs`, with its result and its parameters as `K` operands.
pub trait Function<Inputs, const K: usize>: Copy {
    /// # Safety
    /// Each place must be within its operand, whose dtype is the function's or promotes to it.
    unsafe fn on_packs<const PACK_LEN: usize, const PACKS: usize, const SCATTERS: bool>(
        self,
        operands: &[Operand; K],
        places: [Place<PACK_LEN, PACKS>; K],
    );

    /// # Safety
    /// That many elements of the function's types must start at each address, and the output's overlap
    /// no others.
    unsafe fn on_line(self, starts: [usize; K], len: usize);

    /// A kernel's body.
    ///
    /// # Safety
    /// The arguments must describe tensors on the device, as [`Elements::for_each_round`] asks.
    #[inline]
    unsafe fn on_elements<const PACK_LEN: usize, const PACKS: usize, const SCATTERS: bool>(
        self,
        MapArgs { elements, alarm }: &MapArgs<K>,
    ) {
        // SAFETY: the caller's contract.
        unsafe {
            crate::panics::report_to(*alarm);
            elements.for_each_round::<PACK_LEN, PACKS, SCATTERS>(SCATTERS, |places| {
                self.on_packs::<PACK_LEN, PACKS, SCATTERS>(&elements.operands, places)
            });
        }
    }
}

#[inline(always)]
fn element<T: Scalar>(pack: &Pack, nth: usize) -> T {
    T::from_stored(Number::from_bits(pack.element(nth, size_of::<T>())))
}

macro_rules! functions {
    ($($K:literal: $($k:literal $T:ident $input:ident),+;)+) => {$(
        impl<Body, R: Scalar, $($T: Scalar),+> Function<($($T,)+), $K> for Body
        where
            Body: Fn($($T),+) -> R + Copy,
        {
            #[inline]
            unsafe fn on_packs<const PACK_LEN: usize, const PACKS: usize, const SCATTERS: bool>(
                self,
                operands: &[Operand; $K],
                places: [Place<PACK_LEN, PACKS>; $K],
            ) {
                // SAFETY: the caller's contract.
                unsafe {
                    $(let $input = operands[$k].load::<$T, PACK_LEN, PACKS>(places[$k]);)+
                    $(let $input = operands[$k].convert::<$T::Stored, PACK_LEN, PACKS>(places[$k], $input);)+
                    let results = from_fn(|pack| {
                        Pack::of_elements(PACK_LEN, size_of::<R>(), |nth| {
                            // The zeros past the end are no input, and could make the function panic.
                            match places[0].left[pack] > if SCATTERS { nth as u32 } else { 0 } {
                                true => self($(element(&$input[pack], nth)),+).to_stored().to_bits(),
                                false => 0,
                            }
                        })
                    });
                    operands[0].store(places[0], size_of::<R>(), results);
                }
            }

            #[inline(always)]
            unsafe fn on_line(self, starts: [usize; $K], len: usize) {
                use core::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
                // SAFETY: the caller's contract.
                let (out, $($input),+): (&mut [R::Stored], $(&[$T::Stored]),+) = unsafe {(
                    core::slice::from_raw_parts_mut(with_exposed_provenance_mut(starts[0]), len),
                    $(core::slice::from_raw_parts(with_exposed_provenance(starts[$k]), len)),+
                )};
                for (index, result) in out.iter_mut().enumerate() {
                    *result = self($($T::from_stored($input[index])),+).to_stored();
                }
            }
        }
    )+};
}

functions! {
    2: 1 A a;
    3: 1 A a, 2 B b;
    4: 1 A a, 2 B b, 3 C c;
    5: 1 A a, 2 B b, 3 C c, 4 D d;
    6: 1 A a, 2 B b, 3 C c, 4 D d, 5 E e;
    7: 1 A a, 2 B b, 3 C c, 4 D d, 5 E e, 6 F f;
}

/// The second half of `#[elementwise]`, which has given `$body` its function's code.
#[doc(hidden)]
#[macro_export]
macro_rules! declare_elementwise {
    ($(#[$doc:meta])* $name:ident = $body:ident($($T:ty),+) -> $R:ty; $K:literal, $vector:ident, $general:ident, $dtypes:ident) => {
        #[allow(non_upper_case_globals)]
        const $dtypes: [$crate::unstable::dtype::DType; $K] =
            [<$R as $crate::Scalar>::DTYPE, $(<$T as $crate::Scalar>::DTYPE),+];

        $crate::kernels! {
            $crate::unstable::map::MapArgs<$K>, threads = 256, resident = 1;
            #[doc(hidden)]
            // SAFETY: the host that launches a kernel upholds its contract.
            $vector = |__args: &$crate::unstable::map::MapArgs<$K>| unsafe {
                use $crate::unstable::map::{Function, pack_len, packs};
                Function::on_elements::<{ pack_len(&$dtypes) }, { packs($K) }, false>($body, __args)
            };
            #[doc(hidden)]
            // SAFETY: as above.
            $general = |__args: &$crate::unstable::map::MapArgs<$K>| unsafe {
                use $crate::unstable::{elementwise::GENERAL_PACK_LEN, map::Function};
                Function::on_elements::<GENERAL_PACK_LEN, 2, true>($body, __args)
            };
        }

        #[cfg(target_arch = "nvptx64")]
        pub use $body as $name;

        $(#[$doc])*
        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(non_upper_case_globals)]
        pub static $name: $crate::Elementwise<fn($($T),+) -> $R, $K> = {
            use $crate::unstable::elementwise::{GENERAL_PACK_LEN, Variant};
            use $crate::unstable::map::{Function, Parts, pack_len, packs};

            unsafe fn __line(__starts: [usize; $K], __len: usize) {
                // SAFETY: the contract of a `Line`.
                unsafe { Function::on_line($body, __starts, __len) }
            }

            #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
            unsafe fn __wide_line(__starts: [usize; $K], __len: usize) {
                // SAFETY: as above.
                unsafe { Function::on_line($body, __starts, __len) }
            }

            let __variants = [
                Variant { kernel: &$vector, pack_len: pack_len(&$dtypes), packs: packs($K), repeats: false },
                Variant { kernel: &$general, pack_len: GENERAL_PACK_LEN, packs: 2, repeats: true },
            ];
            let __parts = Parts { name: stringify!($name), dtypes: $dtypes, variants: __variants, lines: [__line, __wide_line] };
            // SAFETY: every part applies `$body`, whose types these are.
            unsafe { $crate::Elementwise::new($body, __parts) }
        };
    };
}
