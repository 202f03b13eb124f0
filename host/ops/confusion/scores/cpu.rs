//! A batch of scores on the CPU. All threads find the argmax of a round of samples, and then count
//! them as they would any predictions.

use crate::common::tally::cpu::{BLOCK, One, Table, Weight};
use crate::copy::reader::Reader;
use crate::cpu::{on_threads, pieces, vectorised, zeroed_vec};
use crate::layout::space::{Axis, Space};
use crate::ops::confusion::batch::Batch;
use crate::ops::confusion::cpu::Adder;
use crate::ops::confusion::label_reader::LabelReader;
use crate::ops::confusion::labels::Flaw;
use crate::ops::confusion::renamer::renamed;
use crate::{DType, Result};
use parking_lot::Mutex;
use std::hint::black_box;
use twinops_kernels::number::Int;
use twinops_kernels::ranking::Ranking;

/// The samples whose predictions are held at a time.
const ROUND: usize = 1 << 21;
/// The scores that a thread takes at a time.
const TURN: usize = 1 << 17;
/// The scores that are ranked at a time. They stay in the first-level cache.
const STRIP: usize = 2048;
/// The samples of short rows that are taken at a time, so that their other classes stay cached.
/// A thread takes no fewer through planes, however many classes there are.
const NARROWEST_STRIP: usize = 256;
/// A shorter row does not fill vectors, so such rows are read class by class too.
const LONG_ROW: usize = 32;

/// Adds the samples to `matrix`, and returns the worst among them.
pub fn add(batch: &Batch<'_>, matrix: Table<'_>) -> Result<Flaw> {
    sum(batch, matrix, One)
}

/// Takes back what [`add`] added.
pub fn subtract(batch: &Batch<'_>, matrix: Table<'_>) -> Result<()> {
    sum(batch, matrix, -1i64).map(drop)
}

fn sum<W: Weight>(batch: &Batch<'_>, mut matrix: Table<'_>, weight: W) -> Result<Flaw> {
    let samples = batch.samples();
    let scores = Scores::of(batch, &samples);
    let renaming = |operand, dtype| batch.renamer.map(|renamer| renamer.on_cpu(operand, dtype));
    let (of_label, of_argmax) = (renaming(0, batch.labels.dtype()), renaming(1, DType::U32));
    // SAFETY: the operand is the batch's labels, which are on the CPU and borrowed.
    let labels = unsafe { Reader::new(&samples, 1, batch.labels.dtype()) };
    let labels = LabelReader::new(labels, of_label);
    let mut predictions = zeroed_vec(ROUND.min(samples.len()))?;
    let (weights, worst) = ([weight; BLOCK], Mutex::new(Flaw::None));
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
                wide.iter_mut()
                    .zip(&predictions[block])
                    .for_each(|(to, &from)| *to = renamed(of_argmax, from.into()) as i64);
                adder.add::<i64>([labels, &wide[..labels.len()]], &weights, tally);
            }
            adder.finish(tally, &worst);
        })?;
    }
    Ok(worst.into_inner())
}

struct Scores<'a> {
    reader: Reader<'a>,
    classes: usize,
    samples: usize,
    /// Whether the reader goes sample by sample, or else class by class.
    in_rows: bool,
    /// The samples to take at a time.
    strip: usize,
}

impl<'a> Scores<'a> {
    fn of(batch: &Batch<'a>, samples: &Space<2>) -> Self {
        let (classes, stride) = (batch.scored(), batch.class_stride());
        let has_rows = samples.len() == 1 || stride.abs() < samples.inner().strides[0];
        let (in_rows, strip) = match has_rows {
            true if classes >= LONG_ROW => (true, STRIP.div_ceil(classes)),
            true => (false, NARROWEST_STRIP),
            false => (false, STRIP),
        };
        let mut axes = samples.axes.to_vec();
        axes.insert(
            if in_rows { 0 } else { axes.len() },
            Axis { len: classes, strides: [stride, 0] },
        );
        let space = Space::new(samples.origins, axes);
        // SAFETY: the operand is the batch's scores, which are on the CPU and borrowed.
        let reader = unsafe { Reader::new(&space, 0, batch.predictions.dtype()) };
        Self { reader, classes, samples: samples.len(), in_rows, strip }
    }

    /// Finds the argmax of the samples from `first` on. `K` is as wide as a score.
    fn predict<K: Int>(&self, first: usize, predictions: &mut [u32]) {
        let turn = (TURN / self.classes).max(if self.in_rows { 1 } else { NARROWEST_STRIP });
        let threads = match predictions.len() / turn {
            ..2 => 1,
            turns => turns.min(crate::cpu::thread_count()),
        };
        let turns = Mutex::new((first..).step_by(turn).zip(predictions.chunks_mut(turn)));
        let take = || turns.lock().next();
        on_threads(threads, || {
            let (mut reader, mut ranks) = (self.reader.clone(), Vec::<K>::new());
            for (first, predictions) in std::iter::from_fn(take) {
                let strips = predictions.chunks_mut(self.strip);
                for (first, strip) in (first..).step_by(self.strip).zip(strips) {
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
        // Classes only rise, so a maximum keeps the latest to lead. If the compiler sees that this
        // zero changes nothing, it makes a masked store, which is several times slower.
        let zero = black_box(0);
        for class in 0..self.classes {
            let start = class * self.samples + first;
            let scores = reader.bits::<K>(start..start + predictions.len());
            let leaders = best.iter_mut().zip(predictions.iter_mut());
            vectorised(
                #[inline(always)]
                move || {
                    for ((best, prediction), &bits) in leaders.zip(scores) {
                        let rank = ranking.rank(bits);
                        let candidate = if rank > *best { class as u32 } else { zero };
                        *prediction = candidate.max(*prediction);
                        *best = rank.max(*best);
                    }
                },
            );
        }
    }
}

#[inline(always)]
fn first_maximum<K: Int>(row: &[K]) -> u32 {
    let best = row.iter().copied().fold(K::min_value(), K::max);
    let lacks_best =
        |group: &&[K; LONG_ROW]| group.iter().fold(true, |all, &rank| all & (rank < best));
    let passed = row.as_chunks().0.iter().take_while(lacks_best).count() * LONG_ROW;
    (passed + row[passed..].iter().take_while(|&&rank| rank < best).count()) as u32
}
