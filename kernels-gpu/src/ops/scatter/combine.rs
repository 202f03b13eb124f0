//! Folding each group's updates into its slice of the data.

use super::{Groups, Job};
use crate::exact::Ledger;
use crate::fold::{Best, FloatSum, Fold, Folding, IntSum, Line, blocks_across};
use crate::fold_kernels;
use crate::index::{Divisor, Indexer};
use crate::pack::Pack;
use core::array::from_fn;
use twinops_device::alarm::Alarm;
use twinops_device::{Global, kernels, thread};

const LEN: usize = Line::ACROSS;
const UNROLL: usize = 4;

/// Of the data and the updates, the data is operand 0.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CombineArgs {
    pub folding: Folding,
    pub origins: [Global<u8>; 2],
    /// A slice's innermost axis, and its others.
    pub lines: [Line; 2],
    pub rows: Indexer<2, i64>,
    /// The packs in a slice.
    pub packs: Divisor,
    /// The bytes to each tuple's updates.
    pub tuples: Indexer<1, i64>,
    pub groups: Groups,
    /// Whether the data's old value is one of the terms.
    pub takes_old: bool,
    /// Zeros at first, with a cell for each element of each pack of each large group.
    pub ledger: Ledger,
    pub alarm: Alarm,
}

impl CombineArgs {
    /// Visits this thread's share of the packs of as many slices as one of the totals says. `visit` gets the
    /// slice's number, the pack's, the bytes to the pack's line in each operand, and its place in that.
    ///
    /// # Safety
    /// The groups must have been listed.
    #[inline]
    unsafe fn for_each_pack(&self, total: u32, mut visit: impl FnMut(u32, u32, [i64; 2], u32)) {
        // SAFETY: the caller's contract.
        let slices = unsafe {
            if self.alarm.is_raised() { 0 } else { self.groups.totals.add(total).load() }
        };
        let (mut slice, mut pack) = self.packs.div_rem(thread::index_1d());
        let (more_slices, more_packs) = self.packs.div_rem(thread::num_threads_1d());
        while slice < slices {
            let (row, in_row) = self.lines[0].packs.div_rem(pack);
            visit(slice, pack, self.rows.offsets(row), in_row * LEN as u32);
            let wraps = pack + more_packs >= self.packs.get();
            slice += more_slices + u32::from(wraps);
            pack = pack + more_packs - if wraps { self.packs.get() } else { 0 };
        }
    }

    #[inline]
    fn cell(&self, large: u32, pack: u32, nth: usize) -> u64 {
        (u64::from(large) * LEN as u64 + nth as u64) * u64::from(self.packs.get()) + u64::from(pack)
    }
}

/// Writes the slices of small groups, and adds the shares of large ones to the ledger.
///
/// # Safety
/// The groups must have been listed for these tensors, whose elements are `F`'s and do not overlap.
unsafe fn combine<F: Fold>(args @ CombineArgs { groups, lines, .. }: &CombineArgs) {
    let fold = F::new(args.folding);
    // SAFETY: the caller's contract. A pack of the data is read by one job, and written by no other.
    let visit = |job, pack, offsets: [i64; 2], first| unsafe {
        let Job { offset, start, len, large, is_first } = groups.jobs.add(job).load();
        let data = args.origins[0].byte_offset(offset + offsets[0]);
        let (mut states, mut spills) = ([F::start(); LEN], from_fn::<_, LEN, _>(|_| F::no_spill()));
        let takes_old = args.takes_old && is_first != 0;
        let old = if takes_old { lines[0].load::<F>(data, first, LEN) } else { Pack::default() };
        let members_from = |done: u32| -> [u32; UNROLL] {
            from_fn(|k| groups.members.add(start + (len - 1).min(done + k as u32)).load())
        };
        let (mut done, mut members) = (0, members_from(0));
        while done < len {
            let place =
                |[tuple]: [i64; 1]| (args.origins[1].byte_offset(offsets[1] + tuple), first);
            let packs =
                lines[1].load_all::<F, _>(args.tuples.offsets_of_all(members).map(place), LEN);
            let counts = |k: usize| F::IGNORES_REPEATS || done + (k as u32) < len;
            let packs: [Pack; UNROLL] =
                from_fn(|k| if counts(k) { packs[k] } else { Pack::default() });
            done += UNROLL as u32;
            members = members_from(done);
            (0..LEN).for_each(|nth| {
                fold.add_all(
                    &mut states[nth],
                    &mut spills[nth],
                    packs.map(|pack| pack.element(nth, F::SIZE)),
                    [0; 2],
                );
            });
        }
        if takes_old {
            (0..LEN).for_each(|nth| {
                fold.add(&mut states[nth], &mut spills[nth], old.element(nth, F::SIZE), 0)
            });
        }
        if large == 0 {
            let result = |nth: usize| {
                fold.result(states[nth], &mut spills[nth]) & u64::MAX >> (64 - 8 * F::SIZE)
            };
            lines[0].store::<F>(data, first, LEN, Pack::of_elements(LEN, F::SIZE, result));
        } else {
            (0..LEN).for_each(|nth| {
                fold.publish(
                    states[nth],
                    &spills[nth],
                    &args.ledger,
                    args.cell(large - 1, pack, nth),
                )
            });
        }
    };
    // SAFETY: the caller's contract.
    unsafe { args.for_each_pack(1, visit) }
}

/// Writes the slices of large groups.
///
/// # Safety
/// [`combine`] must have run with these arguments.
unsafe fn collect(args: &CombineArgs) {
    let (line, size) = (&args.lines[0], args.folding.dtype.size() as u32);
    // SAFETY: the caller's contract, and each element is one thread's.
    unsafe {
        args.for_each_pack(2, |large, pack, offsets, first| {
            let data = args.origins[0]
                .byte_offset(args.groups.large_offsets.add(large).load() + offsets[0]);
            for nth in 0..(line.len - first).min(LEN as u32) {
                let cell = args.cell(large, pack, nth as usize);
                let bits = args
                    .folding
                    .collect(args.ledger.scale, |word| args.ledger.word(cell, word).load());
                data.byte_offset(i64::from(first + nth) * line.stride).store_sized(size, bits);
            }
        });
    }
}

fold_kernels! {
    kernel_for, CombineArgs, combine, resident = blocks_across;
    scatter_best_1 scatter_best_2 scatter_best_4 scatter_best_8;
    scatter_int_1 scatter_int_2 scatter_int_4 scatter_int_8;
    scatter_exact_f16 scatter_exact_bf16 scatter_exact_f32 scatter_exact_f64
}

kernels! {
    CombineArgs, threads = 256, resident = 3;
    scatter_collect = collect;
}
