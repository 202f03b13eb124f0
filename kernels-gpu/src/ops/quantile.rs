//! Finding the elements of given ranks without sorting. Each pass counts the next few bits of the keys
//! that start as a wanted one does, and so learns those bits of it.

use crate::cast::{float_bits, nan};
use crate::dtype::{DType, extend_int, float_value};
use crate::keys::{KeyRange, Order};
use crate::tally::located::{Inputs, Locator, NOWHERE, TallyArgs, tally};
use crate::tally::weights::Ones;
use crate::walk::for_each_item;
use core::array::from_fn;
use twinops_device::warp::{self, WARP_SIZE};
use twinops_device::{Global, kernels};

/// The bits that are known of a wanted key, and its rank among the keys that start so.
pub type Target = [u64; 2];

/// The targets of one level.
pub const FEW: usize = 3;

/// One pass. Each slice has its targets, in rising order, and `2^bits` cells for each. Targets that start
/// alike share the cells of the first of them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pass {
    pub dtype: DType,
    pub targets: u32,
    pub bits: u32,
    /// The bits that are left for later passes.
    pub shift: u32,
}

impl Pass {
    /// Every NaN is the greatest.
    #[inline(always)]
    pub fn key(dtype: DType, bits: u64) -> u64 {
        let key = Order::key_of(dtype, bits);
        if dtype.is_float() && key < KeyRange::numbers(dtype).least {
            u64::MAX >> (64 - 8 * dtype.size())
        } else {
            key
        }
    }

    /// For each start of a key, the first of its slice's targets that is not below it, or else the last.
    #[inline(always)]
    fn first_targets<const N: usize>(
        &self,
        slices: [u32; N],
        starts: [u64; N],
        known: impl Fn(u64) -> u64,
    ) -> [u64; N] {
        let (mut found, mut left) =
            (slices.map(|slice| u64::from(slice) * u64::from(self.targets)), self.targets);
        while left > 1 {
            let half = u64::from(left / 2);
            (0..N).for_each(|i| {
                found[i] += if known(found[i] + half - 1) < starts[i] { half } else { 0 }
            });
            left -= left / 2;
        }
        found
    }

    /// `known` gives the known bits of a target, by its number among those of all slices.
    #[inline(always)]
    pub fn cells<const N: usize>(
        &self,
        slices: [u32; N],
        keys: [u64; N],
        known: impl Fn(u64) -> u64,
    ) -> [u64; N] {
        let (heads, mask) = (keys.map(|key| key >> self.shift), (1 << self.bits) - 1);
        let starts = heads.map(|head| head >> self.bits);
        let found = self.first_targets(slices, starts, &known);
        from_fn(|i| {
            if known(found[i]) == starts[i] {
                found[i] << self.bits | heads[i] & mask
            } else {
                NOWHERE
            }
        })
    }

    /// As [`cells`](Self::cells), for short keys of one slice with up to [`FEW`] targets.
    #[inline(always)]
    pub fn cells_of_few<const N: usize>(
        &self,
        slice: u32,
        keys: [u32; N],
        known: impl Fn(u64) -> u64,
    ) -> [u64; N] {
        let first = u64::from(slice) * u64::from(self.targets);
        let starts: [u32; FEW] = from_fn(|k| {
            (known(first + u64::from((self.targets - 1).min(k as u32))) as u32) << self.bits
        });
        let count = 1 << self.bits;
        keys.map(|key| {
            let head = key >> self.shift;
            (0..FEW).rev().fold(NOWHERE, |cell, k| match head ^ starts[k] {
                digit if digit < count => ((first + k as u64) << self.bits) + u64::from(digit),
                _ => cell,
            })
        })
    }

    /// The first of the cells of a slice's keys that start so.
    #[inline]
    fn first_cell(&self, slice: u32, start: u64, known: impl Fn(u64) -> u64) -> u64 {
        self.first_targets([slice], [start], known)[0] << self.bits
    }

    /// What is known of a slice's target after the pass.
    #[inline]
    pub fn narrowed(
        &self,
        slice: u32,
        [start, rank]: Target,
        known: impl Fn(u64) -> u64,
        count: impl Fn(u64) -> u64,
    ) -> Target {
        let first = self.first_cell(slice, start, known);
        let [digit, rank] = cell_of_rank(rank, 1 << self.bits, |digit| count(first + digit));
        [start << self.bits | digit, rank]
    }
}

/// The one of a multiple of four cells that holds the element of that rank, and its rank there.
#[inline]
fn cell_of_rank(mut rank: u64, cells: u64, count: impl Fn(u64) -> u64) -> [u64; 2] {
    const UNROLL: usize = 4;
    let (mut passed, mut cell) = (0, 0);
    // It goes on only while every cell so far has been passed.
    while cell < cells && passed == cell {
        let counts: [u64; UNROLL] = from_fn(|k| count(cell + k as u64));
        (0..UNROLL).for_each(|k| {
            if passed == cell + k as u64 && rank >= counts[k] {
                (passed, rank) = (passed + 1, rank - counts[k]);
            }
        });
        cell += UNROLL as u64;
    }
    [passed.min(cells - 1), rank]
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Digits {
    pub pass: Pass,
    pub targets: Global<Target>,
}

impl Locator for Digits {
    const OPERANDS: usize = 1;
    const HAS_SLICES: bool = true;

    #[inline]
    fn size(&self, _: usize) -> u32 {
        self.pass.dtype.size() as u32
    }

    #[inline]
    fn as_usual(&self) -> Option<Self> {
        let pass = Pass { dtype: DType::F32, shift: self.pass.shift % 32, ..self.pass };
        (self.pass.dtype == DType::F32 && pass.targets <= FEW as u32)
            .then_some(Self { pass, ..*self })
    }

    #[inline]
    unsafe fn cells<const N: usize>(&self, inputs: &Inputs, _: &mut bool) -> [u64; N] {
        let keys = inputs.decode::<N, 8, _>(0, self.pass.dtype, Pass::key);
        // SAFETY: the caller's contract, and the search stays among the slice's targets.
        let known = |target| unsafe { self.targets.add(target).cast().load() };
        if self.pass.targets <= FEW as u32 && self.pass.dtype.size() <= 4 && inputs.share_a_slice()
        {
            return self.pass.cells_of_few(inputs.slice(0), keys.map(|key| key as u32), known);
        }
        self.pass.cells(from_fn(|nth| inputs.slice(nth)), keys, known)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct NarrowArgs {
    pub digits: Digits,
    pub slices: u32,
    pub counts: Global<u64>,
    pub narrowed: Global<Target>,
}

/// # Safety
/// The counts must be those of the pass, and there be room for every target apart from the old ones.
unsafe fn narrow(
    &NarrowArgs { digits: Digits { pass, targets }, slices, counts, narrowed }: &NarrowArgs,
) {
    // SAFETY: the caller's contract.
    for_each_item(slices, pass.targets, |slice, target| unsafe {
        let index = u64::from(slice) * u64::from(pass.targets) + u64::from(target);
        let (known, count) =
            (|target| targets.add(target).cast().load(), |cell| counts.add(cell).load());
        narrowed.add(index).store(pass.narrowed(slice, targets.add(index).load(), known, count));
    });
}

/// The bits in a pass from which a warp takes each target.
pub const BITS_FOR_WARPS: u32 = 8;

/// Each lane sums a run of the cells, and the one whose run has the rank looks closer.
///
/// # Safety
/// As for [`narrow`], with blocks of whole warps and a pass of at least [`BITS_FOR_WARPS`].
unsafe fn narrow_in_warps(
    &NarrowArgs { digits: Digits { pass, targets }, slices, counts, narrowed }: &NarrowArgs,
) {
    const UNROLL: usize = (1 << BITS_FOR_WARPS) / WARP_SIZE as usize;
    let run = (1 << pass.bits) / u64::from(WARP_SIZE);
    // SAFETY: the caller's contract, and a warp's lanes have one target.
    for_each_item(slices, pass.targets * WARP_SIZE, |slice, item| unsafe {
        let (target, lane) = (item / WARP_SIZE, item % WARP_SIZE);
        let index = u64::from(slice) * u64::from(pass.targets) + u64::from(target);
        let ([start, rank], digits) = (targets.add(index).load(), u64::from(lane) * run);
        let first = pass.first_cell(slice, start, |target| targets.add(target).cast().load());
        let count = |nth| counts.add(first + digits + nth).load();
        let sum_from = |nth| (0..UNROLL as u64).map(|k| count(nth + k)).sum::<u64>();
        let own: u64 = (0..run / UNROLL as u64).map(|turn| sum_from(turn * UNROLL as u64)).sum();
        let end = warp::scan(own, u64::wrapping_add);
        if lane == warp::ballot(end <= rank).count_ones().min(WARP_SIZE - 1) {
            let [digit, rank] = cell_of_rank(rank - (end - own), run, count);
            narrowed.add(index).store([start << pass.bits | (digits + digit), rank]);
        }
    });
}

/// A quantile's targets, the lower in the low half of the first word, and the bits of its share of the way
/// between them. With a share of NaN it is the lower, in its own dtype.
pub type Level = [u64; 2];

/// NumPy's linear interpolation.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Between {
    pub dtype: DType,
    pub result: DType,
    pub targets: u32,
}

impl Between {
    /// `key` gives a slice's targets, of which the last is its greatest element.
    #[inline]
    pub fn quantile(&self, [pair, share]: Level, key: impl Fn(u32) -> u64) -> u64 {
        let Self { dtype, result, targets } = *self;
        let element = |target| Order::of(dtype).bits(key(target));
        let (bits, share) =
            ([element(pair as u32), element((pair >> 32) as u32)], f64::from_bits(share));
        let has_nan = float_value(dtype, element(targets - 1)).is_nan();
        if share.is_nan() && !has_nan {
            return bits[0];
        }
        let [lower, upper] = bits.map(|bits| float_value(dtype, bits));
        let within = |dtype, value| float_value(dtype, float_bits(dtype, value));
        let gap = match dtype.is_float() {
            true => within(dtype, upper - lower),
            false => extend_int(dtype, bits[1]).wrapping_sub(extend_int(dtype, bits[0])) as f64,
        };
        let part = |share| within(result, gap * within(result, share));
        let value = if share >= 0.5 { upper - part(1.0 - share) } else { lower + part(share) };
        if value.is_nan() || has_nan { nan(result) } else { float_bits(result, value) }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct InterpolateArgs {
    pub between: Between,
    pub targets: Global<Target>,
    pub levels: Global<Level>,
    pub level_count: u32,
    pub slices: u32,
    /// Every slice's result for one level, and then for the next.
    pub out: Global<u8>,
}

/// # Safety
/// Every bit of the targets must be known, and the output have an element for each level and slice.
unsafe fn interpolate(
    &InterpolateArgs { between, targets, levels, level_count, slices, out }: &InterpolateArgs,
) {
    let size = between.result.size() as u32;
    // SAFETY: the caller's contract.
    for_each_item(level_count, slices, |level, slice| unsafe {
        let own = targets.add(u64::from(slice) * u64::from(between.targets));
        let bits =
            between.quantile(levels.add(level).load(), |target| own.add(target).cast().load());
        out.add((u64::from(level) * u64::from(slices) + u64::from(slice)) * u64::from(size))
            .store_sized(size, bits);
    });
}

kernels! {
    TallyArgs<Digits>, threads = 896, resident = 1;
    quantile_count = tally::<Digits, Ones, 4>;
}

kernels! {
    NarrowArgs, threads = 128, resident = 8;
    quantile_narrow = narrow;
    quantile_narrow_in_warps = narrow_in_warps;
}

kernels! {
    InterpolateArgs, threads = 128, resident = 8;
    quantile_interpolate = interpolate;
}
