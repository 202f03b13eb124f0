//! Combining many elements into one, as reductions and scatters do. No [`Fold`] depends on the order.

mod best;
mod line;
mod sums;

pub use best::Best;
pub use line::{Line, Reach};
pub use sums::{FloatSum, IntSum};

use crate::cast::nan;
use crate::dtype::DType;
use crate::exact::{Ledger, Scale};
use crate::ranking::Ranking;
use bytemuck::Pod;
use twinops_device::{Global, kernels, thread};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Kind {
    Sum,
    Min,
    Max,
    ArgMin,
    ArgMax,
}

/// What is made of which elements.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Folding {
    pub kind: Kind,
    pub dtype: DType,
    pub result: DType,
}

/// One thread's way to fold elements of `SIZE` bytes.
pub trait Fold: Copy {
    const SIZE: usize;
    /// Whether an element that comes again changes nothing. Otherwise a zero changes nothing.
    const IGNORES_REPEATS: bool;
    /// The part of a result that stays in registers, and the part that does not.
    type State: Pod;
    type Spill;

    fn new(folding: Folding) -> Self;
    fn start() -> Self::State;
    fn no_spill() -> Self::Spill;

    /// Positions must come in rising order.
    fn add(&self, state: &mut Self::State, spill: &mut Self::Spill, bits: u64, position: u32);

    /// As [`add`](Self::add) for each, with positions `step` apart.
    #[inline(always)]
    fn add_all<const N: usize>(
        &self,
        state: &mut Self::State,
        spill: &mut Self::Spill,
        bits: [u64; N],
        [first, step]: [u32; 2],
    ) {
        (0..N).for_each(|nth| self.add(state, spill, bits[nth], first + nth as u32 * step));
    }

    /// If this lane `receives`, it takes in the elements of the lane whose number differs in `mask`.
    ///
    /// # Safety
    /// The whole warp must call it.
    unsafe fn absorb(
        &self,
        state: &mut Self::State,
        spill: &mut Self::Spill,
        mask: u32,
        receives: bool,
    );

    /// The result's bits, with any above its size.
    fn result(&self, state: Self::State, spill: &mut Self::Spill) -> u64;

    /// Adds a part of a result to a ledger that started as zeros, for [`Folding::collect`].
    ///
    /// # Safety
    /// The cell must exist, with the folding's [words](Folding::words).
    unsafe fn publish(&self, state: Self::State, spill: &Self::Spill, ledger: &Ledger, cell: u64);

    /// For an argmin or argmax, the rank and position of the first best element.
    #[inline]
    fn leader(_: Self::State) -> (u64, u32) {
        (0, 0)
    }
}

/// The blocks that fit a multiprocessor when each thread has [`Line::ACROSS`] folds.
pub const fn blocks_across<F: Fold>() -> u32 {
    if F::SIZE != 4 || size_of::<F::Spill>() > 0 { 4 } else { 5 }
}

impl Folding {
    #[inline]
    pub fn gives_position(self) -> bool {
        matches!(self.kind, Kind::ArgMin | Kind::ArgMax)
    }

    #[inline]
    pub fn seeks_least(self) -> bool {
        matches!(self.kind, Kind::Min | Kind::ArgMin)
    }

    /// The words that a cell of a ledger needs.
    pub fn words(self) -> usize {
        if self.kind == Kind::Sum { Scale::of(self.dtype).words() as usize } else { 1 }
    }

    /// A ledger in `memory`, which has the [words](Self::words) of that many cells.
    pub fn ledger(self, memory: Global<i64>, cells: usize) -> Ledger {
        Ledger::new(memory, cells, Scale::of(self.dtype), 0..self.words() as u32)
    }

    /// The element behind the highest [`Best::key`].
    #[inline]
    pub fn extreme(self, key: u64) -> u64 {
        let (size, flip) = (self.dtype.size(), -i64::from(self.seeks_least()));
        let rank = (key ^ 1 << 63) as i64;
        // A narrow rank's padding is not that of a wide one, but it is dropped.
        let bits = Ranking::<i64>::of(self.dtype).bits(rank, flip) as u64;
        match self.dtype {
            DType::Bool => u64::from(bits >> 32 != 0),
            _ if self.dtype.is_float() && rank >> 32 == i64::MAX >> 32 => nan(self.dtype),
            _ => bits >> (64 - 8 * size),
        }
    }

    /// The result whose parts were [published](Fold::publish) to these words.
    #[inline]
    pub fn collect(self, scale: Scale, word: impl Fn(u32) -> i64) -> u64 {
        match self.kind {
            Kind::Sum => scale.round(self.result, word),
            _ => self.extreme(word(0) as u64),
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct CollectArgs {
    pub folding: Folding,
    pub ledger: Ledger,
    /// A result for each cell.
    pub out: Global<u8>,
}

/// # Safety
/// The ledger must be the folding's, and the output be of its result's dtype.
unsafe fn collect(&CollectArgs { folding, ledger, out }: &CollectArgs) {
    let ledger = ledger.trimmed();
    let (mut cell, size) = (u64::from(thread::index_1d()), folding.result.size() as u32);
    while cell < ledger.cells {
        let word = |word| match ledger.has(word) {
            // SAFETY: the caller's contract.
            true => unsafe { ledger.word(cell, word).load() },
            false => 0,
        };
        // Rounding waits for each word in turn. This brings them to the cache four at a time.
        let any_of_four = |first: u32| (0..4).fold(0, |any, k| any | word(first + k));
        let bits =
            match (0..ledger.planes.div_ceil(4)).fold(0, |any, four| any | any_of_four(4 * four)) {
                0 if folding.kind == Kind::Sum => 0,
                _ => folding.collect(ledger.scale, word),
            };
        // SAFETY: the caller's contract, and each cell is one thread's.
        unsafe { out.add(cell * u64::from(size)).store_sized(size, bits) };
        cell += u64::from(thread::num_threads_1d());
    }
}

kernels! {
    CollectArgs, threads = 256, resident = 4;
    ledger_collect = collect;
}

/// Declares a kernel for each [`Fold`], and a function that finds it. A kernel with `exact` in its name
/// may have a stack frame, for its spill.
#[macro_export]
#[doc(hidden)]
macro_rules! fold_kernels {
    ($find:ident, $args:ty, $body:ident, resident = $resident:ident;
     $($best:ident)+; $($int:ident)+; $($float:ident)+) => {
        $crate::fold_kernels!(@all $find, $args, $body, $resident; $($best)+ $($int)+ $($float)+;
            Best<i32, 1>, Best<i32, 2>, Best<i32, 4>, Best<i64, 8>,
            IntSum<1>, IntSum<2>, IntSum<4>, IntSum<8>,
            FloatSum<half::f16, 15>, FloatSum<half::bf16, 15>, FloatSum<f32, 15>, FloatSum<f64, 72>);
    };
    (@all $find:ident, $args:ty, $body:ident, $resident:ident; $($name:ident)+; $($fold:ty),+) => {
        $(twinops_device::kernels! {
            $args, threads = 128, resident = $resident::<$fold>();
            $name = $body::<$fold>;
        })+

        #[cfg(not(target_arch = "nvptx64"))]
        pub fn $find(folding: Folding) -> &'static twinops_device::kernel::Kernel<$args> {
            let by_size = folding.dtype.size().ilog2() as usize;
            [$(&$name),+][match (folding.kind, folding.dtype) {
                ($crate::fold::Kind::Sum, $crate::dtype::DType::F16) => 8,
                ($crate::fold::Kind::Sum, dtype) if dtype.is_float() => 8 + by_size,
                ($crate::fold::Kind::Sum, _) => 4 + by_size,
                _ => by_size,
            }]
        }
    };
}
