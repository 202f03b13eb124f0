//! A thread for each sample, whatever the dtypes and strides. It also takes a bad batch back out of
//! the totals, whichever kernel put it in.

use super::UNROLL;
use super::counter::{Counter, Matrix};
use crate::dtype::DType;
use crate::fault::{FindArgs, find};
use crate::index::Indexer;
use crate::ops::confusion::classes::label_value;
use crate::ops::confusion::fault::InClasses;
use crate::pack::with_constant_size;
use crate::ranking::Ranking;
use core::array::from_fn;
use twinops_device::{Global, kernels, thread};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct GeneralArgs {
    pub origins: [Global<u8>; 2],
    pub class_stride: i64,
    pub offsets: Indexer<2>,
    pub samples: u32,
    pub dtype: DType,
    pub label_dtype: DType,
    /// Whether operand 0 holds scores, or else the predictions themselves.
    pub has_scores: bool,
    pub totals: Matrix,
}

#[inline]
unsafe fn argmax(args: &GeneralArgs, scores: Global<u8>) -> u32 {
    let (ranking, last) = (Ranking::<i64>::of(args.dtype), args.totals.classes - 1);
    let (mut best, mut leader, mut first) = (i64::MIN, 0, 0);
    while first <= last {
        // The last class comes again in place of those past it, and cannot beat itself.
        let class = |k: usize| last.min(first + k as u32);
        let bits: [u64; UNROLL] = with_constant_size(args.dtype.size() as u32, 8, |size| {
            let at = |k| scores.byte_offset(class(k) as i64 * args.class_stride);
            // SAFETY: the caller's sample has a score for each class.
            from_fn(|k| unsafe { at(k).load_sized(size as u32) } << (64 - 8 * size))
        });
        (0..UNROLL).for_each(|k| {
            let rank = ranking.rank(bits[k] as i64);
            (best, leader) = if rank > best { (rank, class(k)) } else { (best, leader) };
        });
        first += UNROLL as u32;
    }
    leader
}

/// With `UNDOES`, it subtracts, and returns at once unless the alarm was raised.
///
/// # Safety
/// As for [`Counter::begin`]. The arguments must describe tensors on the device. With `UNDOES` the
/// alarm may not be silent, and without it there must be scores.
unsafe fn general<const RENAMES: bool, const UNDOES: bool>(args: &GeneralArgs) {
    let Matrix { labels, alarm, .. } = args.totals;
    // SAFETY: the caller's contract. All threads read the same alarm, which none raises meanwhile.
    unsafe {
        if UNDOES && !alarm.is_raised() {
            return;
        }
        let mut counter = Counter::<RENAMES, UNDOES>::begin(&args.totals);
        let mut sample = thread::index_1d();
        while sample < args.samples {
            let offsets = args.offsets.offsets(sample);
            let [source, label] = from_fn(|k| args.origins[k].byte_offset(offsets[k]));
            let label = match label.load_sized(labels.size) {
                bits if args.label_dtype.is_float() => label_value(args.label_dtype, bits),
                bits => bits,
            };
            let row = counter.row(label, None);
            let prediction = if !UNDOES || args.has_scores {
                argmax(args, source).into()
            } else {
                label_value(args.dtype, source.load_sized(args.dtype.size() as u32))
            };
            let column = counter.column(prediction);
            if column < args.totals.side::<RENAMES>().into() {
                counter.add_cells([row], [column as u32]);
            }
            sample += thread::num_threads_1d();
        }
        counter.finish();
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct UndoArgs {
    pub batch: GeneralArgs,
    pub search: FindArgs<InClasses>,
}

/// It also finds the first stray, which spares every good batch a launch.
///
/// # Safety
/// As for [`general`] and [`find`].
unsafe fn undo<const RENAMES: bool>(args: &UndoArgs) {
    // SAFETY: the caller's contract.
    unsafe {
        general::<RENAMES, true>(&args.batch);
        find(&args.search);
    }
}

kernels! {
    GeneralArgs, threads = 1024, resident = 1;
    scores_general = general::<false, false>;
    scores_renamed_general = general::<true, false>;
}

kernels! {
    UndoArgs, threads = 1024, resident = 1;
    confusion_undo = undo::<false>;
    confusion_renamed_undo = undo::<true>;
}
