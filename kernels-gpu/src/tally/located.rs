//! One kernel for every tally whose op has only to say which cell a sample falls in.

use super::held::{Held, HeldPlan};
use super::weights::Weights;
use crate::dtype::DType;
use crate::exact::{Ledger, Scale, Term};
use crate::far::FarIndexer;
use crate::index::Divisor;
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

    fn size(&self, operand: usize) -> u32;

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
    pub groups: FarIndexer<3>,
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
            let Term { digit, .. } =
                with_constant_dtype(self.weights, |dtype| W::term(dtype, bits));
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
    unsafe fn add<W: Weights, const N: usize, const SHUFFLES: bool>(
        &self,
        held: &Held<W, SHUFFLES>,
        packs: [Pack; 3],
        stray: &mut bool,
    ) {
        let inputs = Inputs { packs, strides: self.walk.strides };
        // SAFETY: the kernel's contract.
        unsafe {
            let cells = self.locator.cells::<N>(&inputs, stray);
            held.add(
                cells,
                match W::WIDEST {
                    0 => [W::term(self.weights, 0); N],
                    4 => inputs.decode::<N, 4, _>(2, self.weights, W::term),
                    _ => inputs.decode::<N, 8, _>(2, self.weights, W::term),
                },
            );
        }
    }

    #[inline]
    unsafe fn run<W: Weights, const UNROLL: usize, const SHUFFLES: bool>(&self) {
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
                let held = Held::<W, SHUFFLES>::begin(
                    &self.plan,
                    &self.ledger,
                    self.first_cell,
                    first_held,
                    first_digit,
                );
                walk.stream_packs::<UNROLL, _>(
                    share,
                    |addresses, aligned| self.load::<W>(addresses, PACK_LEN, aligned),
                    |packs| self.add::<W, PACK_LEN, SHUFFLES>(&held, packs, &mut stray),
                );
                share.stream::<2, _>(
                    walk.singles,
                    |index| self.load::<W>(walk.single(index), 1, true),
                    |packs| self.add::<W, 1, SHUFFLES>(&held, packs, &mut stray),
                );
                held.finish();
                job += thread::grid_dim_x();
            }
            if stray {
                self.alarm.raise();
            }
        }
    }
}

/// # Safety
/// The walk must be over the locator's operands and weights of `W`, in packs of [`PACK_LEN`], and not
/// be empty. A block must have the plan's shared memory, and the locator's. Unless the plan hashes, it
/// must have a slot for each cell of a group.
pub unsafe fn tally<L: Locator, W: Weights, const UNROLL: usize>(args: &TallyArgs<L>) {
    // SAFETY: the caller's contract. No thread of this launch raises the veto.
    unsafe {
        if args.veto.report.address() != 0 && args.veto.is_raised() {
            return;
        }
        if L::HAS_SLICES { args.run::<W, UNROLL, true>() } else { args.run::<W, UNROLL, false>() }
    }
}
