//! One kernel for every tally whose op has only to say which cell a sample falls in.

use super::held::{Held, HeldPlan};
use super::weights::{Ones, Weights};
use crate::dtype::DType;
use crate::exact::{Ledger, Scale, Term};
use crate::index::{Divisor, Indexer};
use crate::pack::{Pack, with_constant_dtype, with_constant_size};
use crate::walk::{Share, Walk};
use core::array::from_fn;
use twinops_device::alarm::Alarm;
use twinops_device::{Global, Shared, thread};

pub const PACK_LEN: usize = 4;
/// The cell of a sample that does not count.
pub const NOWHERE: u64 = u64::MAX;
/// The shared memory before a locator's own.
pub const RESERVED_BYTES: u32 = 16;

/// An op's way from samples to cells, by up to two operands. One that is not in memory has the size 0,
/// and its "addresses" are numbers that the op chose, such as that of each sample's slice.
pub trait Locator: Copy {
    const OPERANDS: usize;
    /// The most bytes in an element.
    const WIDEST: usize = 8;
    /// Whether operand 1 is the slice.
    const HAS_SLICES: bool = false;
    /// Whether finding the usual dtypes' cells takes so long that, with weights to add too, the next
    /// loads should go ahead.
    const IS_SLOW: bool = false;

    fn size(&self, operand: usize) -> u32;

    /// Itself with constants in place of its dtypes, if those are the commonest. That gets code of its
    /// own. Each cell that it gives for a ledger of less than 2^31 must be an `i32`.
    #[inline]
    fn as_usual(&self) -> Option<Self> {
        None
    }

    /// Fills its shared memory, which starts at [`RESERVED_BYTES`].
    ///
    /// # Safety
    /// The whole block must call it, and meet a barrier before [`cells`](Self::cells).
    #[inline]
    unsafe fn prepare(&self) {}

    /// The cells of the first `N` samples. It sets `stray` if one is to raise the alarm.
    ///
    /// # Safety
    /// What the locator points to must be valid.
    unsafe fn cells<const N: usize>(&self, inputs: &Inputs, stray: &mut bool) -> [u64; N];
}

/// Neighbouring samples in each operand.
#[derive(Clone, Copy)]
pub struct Inputs {
    packs: [Pack; 3],
    strides: [i32; 3],
}

impl Inputs {
    /// An operand's elements, of up to `WIDEST` bytes, with one branch on their dtype.
    #[inline]
    pub fn decode<const N: usize, const WIDEST: usize, V>(
        &self,
        operand: usize,
        dtype: DType,
        value: impl Fn(DType, u64) -> V,
    ) -> [V; N] {
        with_constant_dtype(dtype, |dtype| {
            let dtype = if dtype.size() > WIDEST { DType::U8 } else { dtype };
            let pack = self.packs[operand].pinned(N * dtype.size());
            from_fn(|nth| value(dtype, pack.element(nth, dtype.size())))
        })
    }

    /// Of an operand that is not in memory.
    #[inline]
    pub fn number(&self, operand: usize, nth: usize) -> u64 {
        self.packs[operand]
            .element(0, 8)
            .wrapping_add_signed(i64::from(self.strides[operand]) * nth as i64)
    }

    /// Whether the samples are of one slice.
    #[inline]
    pub fn share_a_slice(&self) -> bool {
        self.strides[1] == 0
    }

    #[inline]
    pub fn slice(&self, nth: usize) -> u32 {
        self.number(1, nth) as u32
    }
}

/// Samples come in groups of one shape, each with cells of its own. A block takes a share of a group.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TallyArgs<L> {
    pub locator: L,
    /// The first group's samples. Operand 2 holds the weights.
    pub walk: Walk<3>,
    pub weights: DType,
    pub groups: Indexer<3, i64>,
    pub shares: Divisor,
    /// The shares of all groups.
    pub jobs: u32,
    /// The first group's first slice, and the cells in a slice.
    pub first_slice: u32,
    pub pitch: u64,
    pub plan: HeldPlan,
    /// It has the cells from `first_cell` on. Counts need only one word.
    pub ledger: Ledger,
    pub first_cell: u64,
    /// Whether the op has less than 2^31 cells.
    pub is_small: bool,
    /// Raised by a stray.
    pub alarm: Alarm,
    /// If this is not silent and has been raised, nothing is added.
    pub veto: Alarm,
}

impl<L: Locator> TallyArgs<L> {
    /// The window's first digit. It leaves a little room above the largest of some weights.
    ///
    /// # Safety
    /// The whole block must call it.
    #[inline]
    unsafe fn first_digit<W: Weights>(&self) -> u32 {
        let (scale, largest) = (self.ledger.scale, Shared::<u32>::base());
        if W::WIDEST == 0 || self.plan.digits == scale.digits {
            return 0;
        }
        let index = u64::from(thread::thread_idx_x()) * u64::from(self.walk.elements()) / 1024;
        // SAFETY: the caller's contract, and a block has at most 1,024 threads.
        unsafe {
            if thread::thread_idx_x() == 0 {
                largest.store(0);
            }
            thread::sync_threads();
            let bits = self.walk.element(index as u32)[2].load_sized(self.weights.size() as u32);
            let Term { digit, .. } = W::term(
                self.weights,
                with_constant_dtype(self.weights, |dtype| W::widen(dtype, bits)),
            );
            largest.fetch_max(if digit < scale.digits { digit } else { 0 });
            thread::sync_threads();
            let largest = match largest.load() {
                0 if scale != Scale::INT => scale.term(1.0).digit,
                digit => digit,
            };
            let spare = self.plan.digits - W::DIGITS;
            (largest + spare / 3).saturating_sub(spare).min(scale.digits - self.plan.digits)
        }
    }

    #[inline]
    unsafe fn run<W: Weights, const UNROLL: usize>(&self) {
        let any = Reading::<L, false> {
            locator: &self.locator,
            weights: self.weights,
            strides: self.walk.strides,
        };
        let is_plain = self.is_small && self.plan.hash_bits == 0 && self.weights == W::USUAL;
        // SAFETY: the kernel's contract. The loop is the same for every thread of the block.
        unsafe {
            self.locator.prepare();
            let (first_digit, mut job, mut stray) =
                (self.first_digit::<W>(), thread::block_idx_x(), false);
            while job < self.jobs {
                let (group, block) = self.shares.div_rem(job);
                let offsets = if L::HAS_SLICES { self.groups.offsets(group) } else { [0; 3] };
                let origins = from_fn(|k| self.walk.origins[k].byte_offset(offsets[k]));
                let (walk, share) =
                    (Walk { origins, ..self.walk }, Share { block, blocks: self.shares.get() });
                let first_held = if L::HAS_SLICES {
                    (u64::from(self.first_slice) + offsets[1] as u64) * self.pitch
                } else {
                    0
                };
                let held = Held::<W>::begin(
                    &self.plan,
                    &self.ledger,
                    self.first_cell,
                    first_held,
                    first_digit,
                );
                share.stream::<1, _>(
                    walk.singles,
                    |index| any.load::<W>(walk.single(index), 1, true),
                    |packs| any.add::<W, 1>(&held, packs, &mut stray),
                );
                match self.locator.as_usual() {
                    Some(ref locator) if is_plain => {
                        let usual =
                            Reading::<L, true> { locator, weights: W::USUAL, strides: any.strides };
                        usual.add_packs::<W, UNROLL>(&walk, share, &held, &mut stray);
                    }
                    _ if W::WIDEST > 0 => any.add_packs::<W, 1>(&walk, share, &held, &mut stray),
                    _ => any.add_packs::<W, 2>(&walk, share, &held, &mut stray),
                }
                held.finish();
                job += thread::grid_dim_x();
            }
            if stray {
                self.alarm.raise();
            }
        }
    }
}

/// For a kernel that keeps its own counters, and takes the samples of a single slice.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VisitArgs<L> {
    pub locator: L,
    pub walk: Walk<3>,
    pub out: Global<u64>,
    pub out_len: u32,
    /// What the block's shared memory has room for, in the kernel's own units.
    pub room: u32,
    /// Raised by a stray.
    pub alarm: Alarm,
}

/// The walk must be over the locator's operands, in packs of [`PACK_LEN`], and not be empty. The locator
/// must need no shared memory.
impl<L: Locator> VisitArgs<L> {
    #[inline]
    fn reading<'a>(&self, locator: &'a L) -> Reading<'a, L, false> {
        Reading { locator, weights: DType::Bool, strides: self.walk.strides }
    }

    /// # Safety
    /// The arguments must be as described, and the walk have that element.
    #[inline]
    pub unsafe fn cell_at(&self, index: u32) -> u64 {
        // SAFETY: the caller's contract.
        unsafe {
            let packs = self.reading(&self.locator).load::<Ones>(self.walk.element(index), 1, true);
            self.locator.cells::<1>(&Inputs { packs, strides: self.walk.strides }, &mut false)[0]
        }
    }

    /// Visits the cells of this thread's share of the samples.
    ///
    /// # Safety
    /// The arguments must be as described.
    #[inline]
    pub unsafe fn for_each_cell(&self, mut visit: impl FnMut(u64)) {
        let (Self { walk, locator, .. }, share, mut stray) = (self, Share::of_grid(), false);
        let inputs = |packs| Inputs { packs, strides: walk.strides };
        // SAFETY: the caller's contract.
        unsafe {
            macro_rules! visit_packs {
                ($locator:expr) => {
                    walk.stream_packs::<2, _>(
                        share,
                        |addresses, aligned| {
                            self.reading($locator).load::<Ones>(addresses, PACK_LEN, aligned)
                        },
                        |packs| {
                            let cells = $locator.cells::<PACK_LEN>(&inputs(packs), &mut stray);
                            (0..PACK_LEN).for_each(|nth| visit(cells[nth]));
                        },
                    )
                };
            }
            match locator.as_usual() {
                Some(ref usual) => visit_packs!(usual),
                None => visit_packs!(locator),
            }
            share.stream::<1, _>(
                walk.singles,
                |index| self.reading(locator).load::<Ones>(walk.single(index), 1, true),
                |packs| visit(locator.cells::<1>(&inputs(packs), &mut stray)[0]),
            );
            if stray {
                self.alarm.raise();
            }
        }
    }
}

/// The way from addresses to the block's tally. If it `IS_USUAL`, its dtypes are constants.
struct Reading<'a, L, const IS_USUAL: bool> {
    locator: &'a L,
    weights: DType,
    strides: [i32; 3],
}

impl<L: Locator, const IS_USUAL: bool> Reading<'_, L, IS_USUAL> {
    #[inline]
    unsafe fn load<W: Weights>(
        &self,
        addresses: [Global<u8>; 3],
        len: usize,
        aligned: bool,
    ) -> [Pack; 3] {
        from_fn(|k| {
            let (size, widest) = match k {
                2 => (self.weights.size() as u32, W::WIDEST),
                _ if k < L::OPERANDS => (self.locator.size(k), L::WIDEST),
                _ => (0, 0),
            };
            match size {
                _ if widest == 0 || (k == 1 && L::HAS_SLICES) => {
                    Pack::of_bits(addresses[k].address())
                }
                // SAFETY: the kernel's contract.
                _ => with_constant_size(size, widest, |size| unsafe {
                    Pack::load(addresses[k], len * size, aligned)
                }),
            }
        })
    }

    #[inline]
    unsafe fn add<W: Weights, const N: usize>(
        &self,
        held: &Held<W>,
        packs: [Pack; 3],
        stray: &mut bool,
    ) {
        let inputs = Inputs { packs, strides: self.strides };
        let weights = match W::WIDEST {
            0 => [1; N],
            4 => inputs.decode::<N, 4, _>(2, self.weights, W::widen),
            _ => inputs.decode::<N, 8, _>(2, self.weights, W::widen),
        };
        let parts = |window| weights.map(|bits| W::part(window, self.weights, bits));
        let terms = || weights.map(|bits| W::term(self.weights, bits));
        // SAFETY: the kernel's contract.
        unsafe {
            let locals =
                self.locator.cells::<N>(&inputs, stray).map(|cell| held.local::<IS_USUAL>(cell));
            if IS_USUAL {
                held.add::<N, false>(locals, parts, terms)
            } else {
                held.add::<N, true>(locals, parts, terms)
            }
        }
    }

    #[inline]
    unsafe fn add_packs<W: Weights, const UNROLL: usize>(
        &self,
        walk: &Walk<3>,
        share: Share,
        held: &Held<W>,
        stray: &mut bool,
    ) {
        // SAFETY: the kernel's contract.
        unsafe {
            let load = |addresses, aligned| self.load::<W>(addresses, PACK_LEN, aligned);
            let add = |packs| self.add::<W, PACK_LEN>(held, packs, stray);
            if const { IS_USUAL && L::IS_SLOW && W::WIDEST > 0 } {
                walk.stream_packs_ahead(share, load, add);
            } else {
                walk.stream_packs::<UNROLL, _>(share, load, add);
            }
        }
    }
}

/// # Safety
/// The walk must be over the locator's operands and weights of `W`, in packs of [`PACK_LEN`], and not
/// be empty. A block must have the plan's shared memory, and the locator's. Unless the plan hashes, it
/// must have more slots than a group has cells. `UNROLL` is for the usual dtypes.
pub unsafe fn tally<L: Locator, W: Weights, const UNROLL: usize>(args: &TallyArgs<L>) {
    // SAFETY: the caller's contract. No thread of this launch raises the veto.
    unsafe {
        if args.veto.report.address() != 0 && args.veto.is_raised() {
            return;
        }
        args.run::<W, UNROLL>()
    }
}
