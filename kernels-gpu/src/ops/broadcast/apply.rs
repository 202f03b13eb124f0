//! The broadcast kernels: one body, in a few shapes for each type.

use super::formula::{Apply, Cost, Formula};
use crate::dtype::DType;
use crate::elementwise::{Elements, GENERAL_PACK_LEN, Place, VECTOR_PACKS, general_packs};
use crate::number::Number;
use crate::pack::{Pack, VECTOR_BYTES};
use core::array::from_fn;
use half::{bf16, f16};
use twinops_device::alarm::Alarm;
use twinops_device::kernels;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct BroadcastArgs {
    pub formula: Formula,
    /// The output, `x` and `y`.
    pub elements: Elements<3>,
    /// Raised by a negative exponent.
    pub alarm: Alarm,
}

/// Applies a scalar function to every element. The packs stay packed until inside the chosen formula,
/// or narrow elements would take a register each.
struct Packs<const PACK_LEN: usize, const PACKS: usize> {
    inputs: [[Pack; PACKS]; 2],
    packs: u32,
}

#[inline]
fn element<T: Number>(pack: Pack, nth: usize) -> T {
    T::from_bits(pack.element(nth, size_of::<T>()))
}

impl<const PACK_LEN: usize, const PACKS: usize> Packs<PACK_LEN, PACKS> {
    #[inline]
    fn map<T: Number>(self, size: usize, f: impl Fn(T, T) -> u64) -> [Pack; PACKS] {
        self.map_packs::<T>(|x, y| {
            Pack::of_elements(PACK_LEN, size, |nth| f(element(x, nth), element(y, nth)))
        })
    }

    #[inline]
    fn map_packs<T>(self, f: impl Fn(Pack, Pack) -> Pack) -> [Pack; PACKS] {
        let bytes = PACK_LEN * size_of::<T>();
        let apply = |x: Pack, y: Pack| f(x.pinned(bytes), y.pinned(bytes));
        let [mut x, mut y] = self.inputs;
        if PACK_LEN < 8 {
            return from_fn(|pack| apply(x[pack], y[pack]));
        }
        // Packs of many elements take turns in one copy of the code, each result going to the back of `x`.
        for _ in 0..self.packs {
            let result = apply(x[0], y[0]);
            x = from_fn(|pack| if pack + 1 < PACKS { x[pack + 1] } else { result });
            y = from_fn(|pack| y[(pack + 1) % PACKS]);
        }
        x
    }
}

impl<T: Number, const PACK_LEN: usize, const PACKS: usize> Apply<T> for Packs<PACK_LEN, PACKS> {
    type Output = [Pack; PACKS];

    #[inline]
    fn arithmetic(self, f: impl Fn(T, T) -> T + Copy) -> Self::Output {
        self.map(size_of::<T>(), |x, y| f(x, y).to_bits())
    }

    #[inline]
    fn predicate(self, f: impl Fn(T, T) -> bool + Copy) -> Self::Output {
        self.map(1, |x, y| f(x, y).into())
    }

    /// One branch serves four elements, whose instructions can then overlap. More would run out of
    /// registers.
    #[inline]
    fn arithmetic_then(
        self,
        first: impl Fn(T, T) -> (T, bool) + Copy,
        mend: impl Fn(T, T, T) -> T + Copy,
    ) -> Self::Output {
        let (size, len) = (size_of::<T>(), PACK_LEN.min(4));
        let group = |x: Pack, y: Pack| {
            let mut is_final = true;
            let results = Pack::of_elements(len, size, |nth| {
                let (result, holds) = first(element(x, nth), element(y, nth));
                is_final &= holds;
                result.to_bits()
            });
            if is_final {
                return results;
            }
            core::hint::cold_path();
            let [x, y, results] = [x, y, results].map(|pack| pack.pinned(len * size));
            Pack::of_elements(len, size, |nth| {
                mend(element(x, nth), element(y, nth), element(results, nth)).to_bits()
            })
        };
        self.map_packs::<T>(|x, y| {
            let mut results = Pack::default();
            let words = len * size / 4;
            for first in (0..PACK_LEN / len).map(|nth| nth * words) {
                let [x, y] = [x, y].map(|pack| Pack(from_fn(|word| pack.0[(first + word) % 8])));
                let done = group(x, y);
                (0..words).for_each(|word| results.0[first + word] = done.0[word]);
            }
            results
        })
    }
}

/// # Safety
/// The arguments must describe tensors on the device, as [`Elements::for_each_round`] asks, and the formula be of
/// cost `COST` for `T`. The output may be an operand but must not otherwise overlap one.
unsafe fn apply<
    T: Number,
    const PACK_LEN: usize,
    const PACKS: usize,
    const SCATTERS: bool,
    const COST: u8,
>(
    args: &BroadcastArgs,
) {
    let repeats = SCATTERS == (COST == Cost::Cheap as u8);
    // SAFETY: the caller's contract.
    let compute = |places| unsafe { compute::<T, PACK_LEN, PACKS, SCATTERS, COST>(args, places) };
    args.elements.for_each_round::<PACK_LEN, PACKS, SCATTERS>(repeats, compute);
}

/// # Safety
/// As for [`apply`], and each place must be within its operand.
#[inline]
unsafe fn compute<
    T: Number,
    const PACK_LEN: usize,
    const PACKS: usize,
    const SCATTERS: bool,
    const COST: u8,
>(
    args: &BroadcastArgs,
    places: [Place<PACK_LEN, PACKS>; 3],
) {
    // SAFETY: the caller's contract.
    unsafe {
        let operands = &args.elements.operands;
        // Otherwise the kernel waits for memory, and would rather have fewer registers.
        let is_busy = !SCATTERS && (size_of::<T>() <= 2 || COST != Cost::Cheap as u8);
        let inputs = if is_busy && operands[1].is_plain::<T>() & operands[2].is_plain::<T>() {
            [1, 2].map(|k| operands[k].load_plain::<T, PACK_LEN, PACKS>(places[k]))
        } else {
            let loaded = [1, 2].map(|k| operands[k].load::<T, PACK_LEN, PACKS>(places[k]));
            [1, 2].map(|k| operands[k].convert::<T, PACK_LEN, PACKS>(places[k], loaded[k - 1]))
        };
        let apply = Packs::<PACK_LEN, PACKS> { inputs, packs: args.elements.packs };
        let results = if const { COST == Cost::Cheap as u8 } {
            args.formula.cheap::<T, _>(apply)
        } else if const { COST == Cost::Costly as u8 } {
            let sign =
                |pack: &Pack, nth| pack.element(nth, size_of::<T>()) >> (8 * size_of::<T>() - 1);
            let any_negative =
                || inputs[1].iter().any(|pack| (0..PACK_LEN).any(|nth| sign(pack, nth) != 0));
            if args.formula.checks_exponent(T::DTYPE) && any_negative() {
                args.alarm.raise();
            }
            args.formula.costly::<T, _>(apply)
        } else {
            args.formula.gamma::<T, _>(apply)
        };
        let (Some(results), out) = (results, &operands[0]) else { return };
        let has_predicates = COST == Cost::Cheap as u8 || T::DTYPE == DType::I64;
        if has_predicates && out.size < size_of::<T>() as u32 {
            out.store(places[0], 1, results);
        } else {
            out.store(places[0], size_of::<T>(), results);
        }
    }
}

/// The most blocks of a vector kernel that leave it registers enough on every architecture.
const fn vector_blocks(dtype: DType) -> u32 {
    match dtype {
        DType::I8 => 3,
        DType::U8 => 4,
        DType::F32 => 8,
        _ => 5,
    }
}

/// Likewise for a costly one.
const fn costly_blocks(dtype: DType) -> u32 {
    if matches!(dtype, DType::F32) { 8 } else { 7 }
}

/// Likewise the threads and blocks of a general kernel.
const fn general_bounds(dtype: DType) -> (u32, u32) {
    match dtype.size() {
        2 => (128, 4),
        8 => (128, 5),
        _ => (256, 3),
    }
}

/// Declares each type's kernels, and [`variants`] to find them by.
macro_rules! broadcast_kernels {
    ($($dtype:ident $T:ty: $vector:ident $general:ident $costly:ident $(, $costly_vector:ident $(, $gamma:ident)?)?;)+) => {
        $(
            kernels! {
                BroadcastArgs, threads = 256, resident = vector_blocks(DType::$dtype);
                $vector = apply::<$T, { VECTOR_BYTES / size_of::<$T>() }, VECTOR_PACKS, false, { Cost::Cheap as u8 }>;
            }
            kernels! {
                BroadcastArgs, threads = general_bounds(DType::$dtype).0, resident = general_bounds(DType::$dtype).1;
                $general = apply::<$T, GENERAL_PACK_LEN, { general_packs(size_of::<$T>()) }, true, { Cost::Cheap as u8 }>;
            }
            kernels! {
                BroadcastArgs, threads = 256, resident = 2;
                $costly = apply::<$T, GENERAL_PACK_LEN, 1, true, { Cost::Costly as u8 }>;
                $($($gamma = apply::<$T, GENERAL_PACK_LEN, 1, true, { Cost::Gamma as u8 }>;)?)?
            }
            $(kernels! {
                BroadcastArgs, threads = 128, resident = costly_blocks(DType::$dtype);
                $costly_vector = apply::<$T, { VECTOR_BYTES / size_of::<$T>() }, VECTOR_PACKS, false, { Cost::Costly as u8 }>;
            })?
        )+

        /// The kernels that could run a formula of that cost in `dtype`, the best first. The last
        /// takes any layout. `Bool` has none: it runs as `U8`.
        #[cfg(not(target_arch = "nvptx64"))]
        pub fn variants(dtype: DType, cost: Cost) -> Option<[crate::elementwise::Variant<BroadcastArgs>; 2]> {
            let slow = |kernel| [(); 2].map(|()| crate::elementwise::Variant { kernel, pack_len: GENERAL_PACK_LEN, packs: 1, repeats: false });
            match (dtype, cost) {
                $(
                    (DType::$dtype, Cost::Cheap) => Some(crate::elementwise::Variant::pair(&$vector, &$general, dtype.size())),
                    (DType::$dtype, Cost::Costly) => {
                        let [_, general] = slow(&$costly);
                        let vector = None$(.or(Some(crate::elementwise::Variant { repeats: true, ..crate::elementwise::Variant::pair(&$costly_vector, &$costly, dtype.size())[0] })))?;
                        Some([vector.unwrap_or(general), general])
                    }
                    (DType::$dtype, Cost::Gamma) => None$($(.or(Some(slow(&$gamma))))?)?,
                )+
                _ => None,
            }
        }
    };
}

broadcast_kernels! {
    I8 i8: broadcast_vector_i8 broadcast_general_i8 broadcast_costly_i8;
    I16 i16: broadcast_vector_i16 broadcast_general_i16 broadcast_costly_i16;
    I32 i32: broadcast_vector_i32 broadcast_general_i32 broadcast_costly_i32, broadcast_costly_vector_i32;
    I64 i64: broadcast_vector_i64 broadcast_general_i64 broadcast_costly_i64, broadcast_costly_vector_i64;
    U8 u8: broadcast_vector_u8 broadcast_general_u8 broadcast_costly_u8;
    U16 u16: broadcast_vector_u16 broadcast_general_u16 broadcast_costly_u16;
    U32 u32: broadcast_vector_u32 broadcast_general_u32 broadcast_costly_u32;
    U64 u64: broadcast_vector_u64 broadcast_general_u64 broadcast_costly_u64;
    F16 f16: broadcast_vector_f16 broadcast_general_f16 broadcast_costly_f16, broadcast_costly_vector_f16, broadcast_gamma_f16;
    BF16 bf16: broadcast_vector_bf16 broadcast_general_bf16 broadcast_costly_bf16, broadcast_costly_vector_bf16, broadcast_gamma_bf16;
    F32 f32: broadcast_vector_f32 broadcast_general_f32 broadcast_costly_f32, broadcast_costly_vector_f32, broadcast_gamma_f32;
    F64 f64: broadcast_vector_f64 broadcast_general_f64 broadcast_costly_f64, broadcast_costly_vector_f64, broadcast_gamma_f64;
}
