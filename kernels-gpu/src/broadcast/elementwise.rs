//! The broadcast kernels: one body, in a few shapes for each type.
//!
//! A thread takes several packs of neighbouring elements, one step apart. A step is a whole number
//! of indices on the outermost axis, so the packs lie alike in every operand and the divisions that
//! place the first serve for all.

use super::formula::{Apply, Cost, Formula};
use super::operand::{Access, Operand, Place};
use crate::device::thread;
use crate::dtype::DType;
use crate::fault::Alarm;
use crate::index::{Divisor, Indexer};
use crate::kernels;
use crate::number::Number;
use crate::pack::{Pack, VECTOR_BYTES};
use core::array::from_fn;
use half::{bf16, f16};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct BroadcastArgs {
    pub formula: Formula,
    /// The output, `x` and `y`.
    pub operands: [Operand; 3],
    pub elements: Indexer<3>,
    pub len: u32,
    pub packs_per_step: Divisor,
    /// The packs that a thread takes, as a variable: ptxas unrolls a loop to a constant, and spills.
    pub packs: u32,
    /// How often a thread takes that many. Only the general kernels can do more than one round.
    pub rounds: u32,
    /// The threads that have work.
    pub threads: u32,
    /// Raised by a negative exponent.
    pub alarm: Alarm,
}

/// Applies a scalar function to every lane. The packs stay packed until inside the chosen formula,
/// or narrow elements would take a register each.
struct Lanes<const LANES: usize, const PACKS: usize> {
    inputs: [[Pack; PACKS]; 2],
    packs: u32,
}

impl<const LANES: usize, const PACKS: usize> Lanes<LANES, PACKS> {
    #[inline]
    fn map<T: Number>(self, size: usize, f: impl Fn(T, T) -> u64) -> [Pack; PACKS] {
        let element = |pack: Pack, lane| T::from_bits(pack.element(lane, size_of::<T>()));
        let apply = |x: Pack, y: Pack| {
            let [x, y] = [x, y].map(|pack| pack.pinned(LANES * size_of::<T>()));
            Pack::of_elements(LANES, size, |lane| f(element(x, lane), element(y, lane)))
        };
        let [mut x, mut y] = self.inputs;
        if LANES < 8 {
            return from_fn(|pack| apply(x[pack], y[pack]));
        }
        // Packs of many lanes take turns in one copy of the code, each result going to the back of `x`.
        for _ in 0..self.packs {
            let result = apply(x[0], y[0]);
            x = from_fn(|pack| if pack + 1 < PACKS { x[pack + 1] } else { result });
            y = from_fn(|pack| y[(pack + 1).min(PACKS - 1)]);
        }
        x
    }
}

impl<T: Number, const LANES: usize, const PACKS: usize> Apply<T> for Lanes<LANES, PACKS> {
    type Output = [Pack; PACKS];

    #[inline]
    fn arithmetic(self, f: impl Fn(T, T) -> T + Copy) -> Self::Output {
        self.map(size_of::<T>(), |x, y| f(x, y).to_bits())
    }

    #[inline]
    fn predicate(self, f: impl Fn(T, T) -> bool + Copy) -> Self::Output {
        self.map(1, |x, y| f(x, y).into())
    }
}

/// With `SCATTERS` off, no access may be scattered and the length must be a multiple of `LANES`,
/// which leaves a kernel lean enough to run at the speed of memory.
///
/// # Safety
/// The arguments must describe tensors on the device, as [`Access`] says, and the formula be of
/// cost `COST` for `T`. The output may be an operand but must not otherwise overlap one.
unsafe fn elementwise<
    T: Number,
    const LANES: usize,
    const PACKS: usize,
    const SCATTERS: bool,
    const COST: u8,
>(
    args: &BroadcastArgs,
) {
    let thread = thread::index_1d();
    if thread >= args.threads {
        return;
    }
    let (lanes, step) = (LANES as u32, args.packs_per_step.get() * LANES as u32);
    let (group, pack) = args.packs_per_step.div_rem(thread);
    let rounds = if SCATTERS && COST == Cost::Cheap as u8 { args.rounds } else { 1 };
    let first = group * rounds * PACKS as u32 * step + pack * lanes;
    let mut left = args.len - first;

    // The threads in line with a partial pack at the end take all of their elements singly.
    let ragged =
        !args.len.is_multiple_of(lanes) && pack == args.packs_per_step.div_rem(args.len / lanes).1;
    let scattered = args.operands.map(|Operand { access, .. }| {
        SCATTERS && (access == Access::Scattered || ragged && access != Access::Constant)
    });
    let mut offsets = [args.elements.offsets(first); LANES];
    if scattered[0] | scattered[1] | scattered[2] {
        offsets = args.elements.run_of_offsets(first, offsets[0]);
    }
    for round in 0..rounds {
        let mut lefts = [0; PACKS];
        (0..PACKS).for_each(|pack| (lefts[pack], left) = (left, left.saturating_sub(step)));
        let place = |k: usize| Place {
            scattered: scattered[k],
            offsets: offsets.map(|lane| lane[k]),
            steps: round * PACKS as u32,
            left: lefts,
        };
        // SAFETY: the caller's contract. `left` keeps every access short of the end.
        unsafe { compute::<T, LANES, PACKS, COST>(args, from_fn(place)) };
    }
}

/// # Safety
/// As for [`elementwise`], and each place must be within its operand.
#[inline]
unsafe fn compute<T: Number, const LANES: usize, const PACKS: usize, const COST: u8>(
    args: &BroadcastArgs,
    places: [Place<LANES, PACKS>; 3],
) {
    // SAFETY: the caller's contract.
    unsafe {
        let loaded = [1, 2].map(|k| args.operands[k].load::<T, LANES, PACKS>(places[k]));
        let inputs = [1, 2].map(|k| {
            args.operands[k].convert::<T, LANES, PACKS>(places[k].scattered, loaded[k - 1])
        });
        let apply = Lanes::<LANES, PACKS> { inputs, packs: args.packs };
        let results = if const { COST == Cost::Cheap as u8 } {
            args.formula.cheap::<T, _>(apply)
        } else if const { COST == Cost::Costly as u8 } {
            let sign =
                |pack: &Pack, lane| pack.element(lane, size_of::<T>()) >> (8 * size_of::<T>() - 1);
            let any_negative =
                || inputs[1].iter().any(|pack| (0..LANES).any(|lane| sign(pack, lane) != 0));
            if args.formula.checks_exponent(T::DTYPE) && any_negative() {
                args.alarm.raise();
            }
            args.formula.costly::<T, _>(apply)
        } else {
            args.formula.gamma::<T, _>(apply)
        };
        let (Some(results), out) = (results, &args.operands[0]) else { return };
        let has_predicates = COST == Cost::Cheap as u8 || T::DTYPE == DType::I64;
        if has_predicates && out.size < size_of::<T>() as u32 {
            out.store(places[0], 1, results);
        } else {
            out.store(places[0], size_of::<T>(), results);
        }
    }
}

/// A kernel, and how much a thread of it takes.
#[derive(Clone, Copy)]
pub struct Variant {
    pub kernel: &'static crate::kernel::Kernel<BroadcastArgs>,
    pub lanes: usize,
    pub packs: usize,
}

/// The kernels for one type.
#[derive(Clone, Copy)]
pub struct Variants {
    /// Cheap formulas, on packs that no operand scatters.
    pub vector: Variant,
    /// Cheap formulas, on any layout.
    pub general: Variant,
    pub costly: Variant,
    pub gamma: Option<Variant>,
}

const VECTOR_PACKS: usize = 2;
const GENERAL_LANES: usize = 4;

const fn general_packs(size: usize) -> usize {
    match size {
        8 => 2,
        4 | 2 => 3,
        _ => 4,
    }
}

/// The most blocks of a vector kernel that leave it registers enough on every architecture.
const fn vector_blocks(dtype: DType) -> u32 {
    match dtype {
        DType::I8 => 3,
        DType::U8 => 4,
        _ => 5,
    }
}

/// Likewise the threads and blocks of a general kernel.
const fn general_bounds(dtype: DType) -> (u32, u32) {
    if dtype.size() == 2 || matches!(dtype, DType::F64) { (128, 5) } else { (256, 3) }
}

/// Declares each type's kernels, and [`variants`] to find them by.
macro_rules! broadcast_kernels {
    ($($dtype:ident $T:ty: $vector:ident $general:ident $costly:ident $($gamma:ident)?;)+) => {
        $(
            kernels! {
                BroadcastArgs, threads = 256, resident = vector_blocks(DType::$dtype);
                $vector = elementwise::<$T, { VECTOR_BYTES / size_of::<$T>() }, VECTOR_PACKS, false, { Cost::Cheap as u8 }>;
            }
            kernels! {
                BroadcastArgs, threads = general_bounds(DType::$dtype).0, resident = general_bounds(DType::$dtype).1;
                $general = elementwise::<$T, GENERAL_LANES, { general_packs(size_of::<$T>()) }, true, { Cost::Cheap as u8 }>;
            }
            kernels! {
                BroadcastArgs, threads = 256, resident = 2;
                $costly = elementwise::<$T, GENERAL_LANES, 1, true, { Cost::Costly as u8 }>;
                $($gamma = elementwise::<$T, GENERAL_LANES, 1, true, { Cost::Gamma as u8 }>;)?
            }
        )+

        /// The kernels that compute in `dtype`. `Bool` has none: it runs as `U8`.
        #[cfg(not(target_arch = "nvptx64"))]
        pub fn variants(dtype: DType) -> Option<Variants> {
            let general = |kernel, packs| Variant { kernel, lanes: GENERAL_LANES, packs };
            match dtype {
                $(DType::$dtype => Some(Variants {
                    vector: Variant { kernel: &$vector, lanes: VECTOR_BYTES / dtype.size(), packs: VECTOR_PACKS },
                    general: general(&$general, general_packs(dtype.size())),
                    costly: general(&$costly, 1),
                    gamma: None$(.or(Some(general(&$gamma, 1))))?,
                }),)+
                DType::Bool => None,
            }
        }
    };
}

broadcast_kernels! {
    I8 i8: broadcast_vector_i8 broadcast_general_i8 broadcast_costly_i8;
    I16 i16: broadcast_vector_i16 broadcast_general_i16 broadcast_costly_i16;
    I32 i32: broadcast_vector_i32 broadcast_general_i32 broadcast_costly_i32;
    I64 i64: broadcast_vector_i64 broadcast_general_i64 broadcast_costly_i64;
    U8 u8: broadcast_vector_u8 broadcast_general_u8 broadcast_costly_u8;
    U16 u16: broadcast_vector_u16 broadcast_general_u16 broadcast_costly_u16;
    U32 u32: broadcast_vector_u32 broadcast_general_u32 broadcast_costly_u32;
    U64 u64: broadcast_vector_u64 broadcast_general_u64 broadcast_costly_u64;
    F16 f16: broadcast_vector_f16 broadcast_general_f16 broadcast_costly_f16 broadcast_gamma_f16;
    BF16 bf16: broadcast_vector_bf16 broadcast_general_bf16 broadcast_costly_bf16 broadcast_gamma_bf16;
    F32 f32: broadcast_vector_f32 broadcast_general_f32 broadcast_costly_f32 broadcast_gamma_f32;
    F64 f64: broadcast_vector_f64 broadcast_general_f64 broadcast_costly_f64 broadcast_gamma_f64;
}
