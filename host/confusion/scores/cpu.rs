//! A batch of scores on the CPU. All threads find the argmax of a round of samples, and then count
//! them as they would any predictions.

use crate::Result;
use crate::confusion::batch::Batch;
use crate::confusion::cpu::Adder;
use crate::cpu::reader::Reader;
use crate::cpu::tally::{BLOCK, One, Table, Weight};
use crate::cpu::{on_threads, pieces, vectorised, zeroed_vec};
use crate::space::{Axis, Space};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use twinops_kernels::confusion::argmax::Ranking;
use twinops_kernels::number::Int;

/// The samples whose predictions are held at a time.
const ROUND: usize = 1 << 22;
/// The scores that a thread takes at a time.
const TURN: usize = 1 << 17;
/// The scores that are ranked at a time. They stay in the first-level cache.
const STRIP: usize = 2048;
/// The fewest samples that a thread takes through planes, however many classes there are.
const NARROWEST_STRIP: usize = 512;
/// From this length on, a row is searched with vector instructions.
const LONG_ROW: usize = 32;

/// Adds the samples to `matrix`, and returns whether any label is a stray.
pub fn add(batch: &Batch<'_>, matrix: Table<'_>) -> Result<bool> {
    sum(batch, matrix, One)
}

/// Takes back what [`add`] added.
pub fn subtract(batch: &Batch<'_>, matrix: Table<'_>) -> Result<()> {
    sum(batch, matrix, -1i64).map(drop)
}

fn sum<W: Weight>(batch: &Batch<'_>, mut matrix: Table<'_>, weight: W) -> Result<bool> {
    let samples = batch.samples();
    let scores = Scores::of(batch, &samples);
    // SAFETY: the operand is the batch's labels, which are on the CPU and borrowed.
    let labels = unsafe { Reader::new(&samples, 1, batch.labels.dtype()) };
    let mut predictions = zeroed_vec(ROUND.min(samples.len()))?;
    let (weights, saw_stray) = ([weight; BLOCK], AtomicBool::new(false));
    for round in pieces(0..samples.len(), ROUND) {
        let predictions = &mut predictions[..round.len()];
        match batch.predictions.dtype().size() {
            1 => scores.predict::<i8>(round.start, predictions),
            2 => scores.predict::<i16>(round.start, predictions),
            4 => scores.predict::<i32>(round.start, predictions),
            _ => scores.predict::<i64>(round.start, predictions),
        }
        matrix.tally(round.len(), &|blocks, tally| {
            let (mut labels, mut wide) = (labels.clone(), [0; BLOCK]);
            let mut adder = Adder::new(batch.classes, round.len());
            for block in blocks {
                let labels = labels.values(round.start + block.start..round.start + block.end);
                wide.iter_mut().zip(&predictions[block]).for_each(|(to, &from)| *to = from.into());
                adder.add::<i64>([labels, &wide[..labels.len()]], &weights, tally);
            }
            saw_stray.fetch_or(adder.finish(tally), Ordering::Relaxed);
        })?;
    }
    Ok(saw_stray.into_inner())
}

struct Scores<'a> {
    reader: Reader<'a>,
    classes: usize,
    samples: usize,
    /// Whether the reader goes sample by sample, or else class by class.
    in_rows: bool,
}

impl<'a> Scores<'a> {
    fn of(batch: &Batch<'a>, samples: &Space<2>) -> Self {
        let (classes, stride) = (batch.classes.count as usize, batch.class_stride());
        let in_rows = samples.len() == 1 || stride.abs() < samples.inner().strides[0];
        let mut axes = samples.axes.to_vec();
        axes.insert(
            if in_rows { 0 } else { axes.len() },
            Axis { len: classes, strides: [stride, 0] },
        );
        let space = Space::new(samples.origins, axes);
        // SAFETY: the operand is the batch's scores, which are on the CPU and borrowed.
        let reader = unsafe { Reader::new(&space, 0, batch.predictions.dtype()) };
        Self { reader, classes, samples: samples.len(), in_rows }
    }

    /// Finds the argmax of the samples from `first` on. `K` is as wide as a score.
    fn predict<K: Int>(&self, first: usize, predictions: &mut [u32]) {
        let turn = (TURN / self.classes).max(if self.in_rows { 1 } else { NARROWEST_STRIP });
        let threads = match predictions.len() / turn {
            ..2 => 1,
            turns => turns.min(rayon::current_num_threads()),
        };
        let turns = Mutex::new((first..).step_by(turn).zip(predictions.chunks_mut(turn)));
        let take = || turns.lock().next();
        let strip = if self.in_rows { STRIP.div_ceil(self.classes) } else { STRIP };
        on_threads(threads, || {
            let (mut reader, mut ranks) = (self.reader.clone(), Vec::<K>::new());
            for (first, predictions) in std::iter::from_fn(take) {
                for (first, strip) in (first..).step_by(strip).zip(predictions.chunks_mut(strip)) {
                    if self.in_rows {
                        self.scan_rows(&mut reader, first, &mut ranks, strip);
                    } else {
                        self.scan_planes(&mut reader, first, &mut ranks, strip);
                    }
                }
            }
        });
    }

    fn scan_rows<K: Int>(
        &self,
        reader: &mut Reader<'_>,
        first: usize,
        ranks: &mut Vec<K>,
        predictions: &mut [u32],
    ) {
        let (ranking, classes) = (Ranking::<K>::of(reader.dtype()), self.classes);
        let scores = reader.bits::<K>(first * classes..(first + predictions.len()) * classes);
        ranks.resize(scores.len(), K::zero());
        vectorised(
            #[inline(always)]
            move || {
                ranks.iter_mut().zip(scores).for_each(|(rank, &bits)| *rank = ranking.rank(bits));
                for (prediction, row) in predictions.iter_mut().zip(ranks.chunks_exact(classes)) {
                    *prediction = first_maximum(row);
                }
            },
        );
    }

    fn scan_planes<K: Int>(
        &self,
        reader: &mut Reader<'_>,
        first: usize,
        best: &mut Vec<K>,
        predictions: &mut [u32],
    ) {
        let ranking = Ranking::<K>::of(reader.dtype());
        best.clear();
        best.resize(predictions.len(), K::min_value());
        predictions.fill(0);
        for class in 0..self.classes {
            let start = class * self.samples + first;
            let scores = reader.bits::<K>(start..start + predictions.len());
            let leaders = best.iter_mut().zip(predictions.iter_mut());
            vectorised(
                #[inline(always)]
                move || {
                    for ((best, prediction), &bits) in leaders.zip(scores) {
                        let rank = ranking.rank(bits);
                        // Classes only rise, so a maximum does for a choice, with no masked store.
                        *prediction =
                            (*prediction).max(if rank > *best { class as u32 } else { 0 });
                        *best = rank.max(*best);
                    }
                },
            );
        }
    }
}

#[inline(always)]
fn first_maximum<K: Int>(row: &[K]) -> u32 {
    let ranks = row.iter().copied().enumerate();
    if row.len() < LONG_ROW {
        let step = |(leader, best): (usize, K), (class, rank): (usize, K)| {
            (std::hint::select_unpredictable(rank > best, class, leader), rank.max(best))
        };
        return ranks.fold((0, K::min_value()), step).0 as u32;
    }
    let best = row.iter().copied().fold(K::min_value(), K::max);
    let candidates = ranks.map(|(class, rank)| if rank == best { class as u32 } else { u32::MAX });
    candidates.fold(u32::MAX, u32::min)
}
