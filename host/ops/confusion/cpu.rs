//! Confusion matrix on the CPU.

use super::Request;
use super::label_reader::LabelReader;
use super::labels::Flaw;
use super::renamer::renamed;
use crate::common::tally::cpu::{BLOCK, One, Table, Tally, Weight, count_patterns, suits_patterns};
use crate::copy::reader::Reader;
use crate::cpu::{map_ranges, pieces, vectorised};
use crate::{DType, Result};
use bytemuck::Zeroable;
use parking_lot::Mutex;
use std::hint::select_unpredictable;
use std::ops::Range;
use twinops_kernels::dtype::extend_int;
use twinops_kernels::number::Number;
use twinops_kernels::ops::confusion::classes::{Classes, FRACTION, Sample};

/// The samples that make it worth waking a thread to find their classes.
const GRAIN: usize = 1 << 16;
/// The most classes whose matrix is likely to stay in a core's own caches.
const CACHED_CLASSES: u32 = 256;

/// The largest label or prediction plus one, over the samples that are not ignored; 0 with none.
/// Fails by `request.in_range()`.
pub(super) fn count_classes(request: &Request<'_>) -> Result<u32> {
    /// More than there can be.
    const STRAY: u32 = u32::MAX;
    let (samples, classes) = (Samples::of(request), request.classes);
    let needed_by = |range| {
        let (mut samples, mut needed) = (samples.clone(), 0);
        for block in pieces(range, BLOCK) {
            let labels = samples.labels.values(block.clone());
            let pairs = labels.iter().zip(samples.predictions.values(block));
            let needs = pairs.map(|(&a, &b)| match classes.sample(a as u64, b as u64) {
                Sample::Cell { row, column } => row.max(column) + 1,
                Sample::Ignored => 0,
                Sample::Stray => STRAY,
            });
            needed = vectorised(
                #[inline(always)]
                || needs.fold(needed, u32::max),
            );
        }
        needed
    };
    match map_ranges(request.labels.len(), GRAIN, needed_by, u32::max) {
        // SAFETY: the request borrows the tensors, which are on the CPU.
        STRAY => Err(unsafe { request.in_range().explain_on_cpu() }),
        needed => Ok(needed),
    }
}

/// Adds the samples to `matrix`, and fails if one is refused.
pub(super) fn run(request: &Request<'_>, matrix: Table<'_>) -> Result<()> {
    judge(request, add(request, matrix)?)
}

/// Fails if a sample is refused, given the `worst` that was noticed.
pub(super) fn judge(request: &Request<'_>, worst: Flaw) -> Result<()> {
    let may_offend = request.refuses.includes(worst);
    // SAFETY: the request borrows the tensors, which are on the CPU.
    may_offend
        .then(|| unsafe { request.in_range().first_error_on_cpu() })
        .flatten()
        .map_or(Ok(()), Err)
}

/// Adds the samples to `matrix`, and returns the worst among them.
pub(super) fn add(request: &Request<'_>, matrix: Table<'_>) -> Result<Flaw> {
    let samples = Samples::of(request);
    let bytes = request.labels.dtype().size() + request.predictions.dtype().size();
    match request.weights.map(|weights| weights.dtype()) {
        None if suits_patterns(request.labels.len(), bytes) => {
            count_by_pattern(request, &samples, matrix)
        }
        None => sum(request, &samples, matrix, |_, _| &[One; BLOCK]),
        Some(_) => sum::<i64>(request, &samples, matrix, weights),
    }
}

/// Takes back what [`add`] added, if there are no weights.
pub(super) fn subtract(request: &Request<'_>, matrix: Table<'_>) -> Result<()> {
    sum::<i64>(request, &Samples::of(request), matrix, |_, _| &[-1; BLOCK]).map(drop)
}

/// The row and column of a sample that has them. A stray is noted.
#[inline(always)]
pub(super) fn place(
    classes: Classes,
    [label, prediction]: [u64; 2],
    worst: &mut Flaw,
) -> Option<[usize; 2]> {
    match classes.sample(label, prediction) {
        Sample::Cell { row, column } => Some([row as usize, column as usize]),
        Sample::Ignored => None,
        Sample::Stray => {
            std::hint::cold_path();
            let is_fraction = label == FRACTION || prediction == FRACTION;
            *worst = if is_fraction { Flaw::Fraction } else { Flaw::Stray }.max(*worst);
            None
        }
    }
}

/// Counts labels and predictions of one byte each, and returns the worst among them.
fn count_by_pattern(
    request: &Request<'_>,
    samples: &Samples<'_>,
    mut matrix: Table<'_>,
) -> Result<Flaw> {
    let patterns = count_patterns(request.labels.len(), 2, &|blocks, tally| {
        let (mut samples, mut patterns) = (samples.clone(), [0; BLOCK]);
        for block in blocks {
            let patterns = &mut patterns[..block.len()];
            let pairs = samples
                .labels
                .elements
                .bits(block.clone())
                .iter()
                .zip(samples.predictions.elements.bits(block));
            for (pattern, (&label, &prediction)) in patterns.iter_mut().zip(pairs) {
                *pattern = u16::from_be_bytes([label, prediction]);
            }
            tally.count(patterns);
        }
    })?;
    let (mut worst, renamings) = (Flaw::None, request.renamings_on_cpu());
    matrix.add::<i64>(patterns.into_iter().filter_map(|(bits, count)| {
        let label = renamed(renamings[0], extend_int(request.labels.dtype(), bits >> 8));
        let prediction =
            renamed(renamings[1], extend_int(request.predictions.dtype(), bits & 0xff));
        let [row, column] = place(request.classes, [label, prediction], &mut worst)?;
        Some((row * request.classes.count as usize + column, count))
    }));
    Ok(worst)
}

fn weights<'a, W: Number>(reader: &'a mut Option<Reader<'_>>, block: Range<usize>) -> &'a [W] {
    reader.as_mut().expect("there are weights").values(block)
}

/// Adds the `weights` of each block of samples, and returns the worst among them.
fn sum<W: Weight>(
    request: &Request<'_>,
    samples: &Samples<'_>,
    mut matrix: Table<'_>,
    weights: for<'a> fn(&'a mut Option<Reader<'_>>, Range<usize>) -> &'a [W],
) -> Result<Flaw> {
    let worst = Mutex::new(Flaw::None);
    matrix.tally(request.labels.len(), &|blocks, tally| {
        let Samples { mut labels, mut predictions, weights: mut reader } = samples.clone();
        let mut adder = Adder::new(request.classes, request.labels.len());
        for block in blocks {
            let weights = weights(&mut reader, block.clone());
            let dtypes = [labels.elements.dtype(), predictions.elements.dtype()];
            if dtypes == [DType::I32; 2] && request.renamer.is_none() {
                adder.add::<i32>(
                    [labels.elements.values(block.clone()), predictions.elements.values(block)],
                    weights,
                    tally,
                );
            } else {
                adder.add::<i64>(
                    [labels.values(block.clone()), predictions.values(block)],
                    weights,
                    tally,
                );
            }
        }
        adder.finish(tally, &worst);
    })?;
    Ok(worst.into_inner())
}

/// Takes one thread's samples to its tally.
pub(super) struct Adder<W: Weight> {
    classes: Classes,
    worst: Flaw,
    /// Most samples fall on the diagonal. That of a large matrix is summed apart, where its cells
    /// share cache lines and no other thread wants them.
    diagonal: Vec<W::Sum>,
}

impl<W: Weight> Adder<W> {
    /// For a thread's share of that many samples. Fewer than the classes do not repay a diagonal.
    pub fn new(classes: Classes, samples: usize) -> Self {
        let pays = classes.count > CACHED_CLASSES && samples >= classes.count as usize;
        let len = if pays { classes.count as usize } else { 0 };
        Self { classes, worst: Flaw::None, diagonal: vec![Zeroable::zeroed(); len] }
    }

    #[inline(never)]
    pub fn add<T: Copy + Into<i64>>(
        &mut self,
        pairs: [&[T]; 2],
        weights: &[W],
        tally: &mut Tally<'_, W>,
    ) {
        let (classes, side, mut worst) = (self.classes, self.classes.count as usize, self.worst);
        let mut place = |classes, label: T, prediction: T| {
            place(classes, [label.into() as u64, prediction.into() as u64], &mut worst)
        };
        let cell = |[row, column]: [usize; 2]| row * side + column;
        if self.diagonal.is_empty() && classes.ignored().is_none() {
            // Rebuilt from a constant, so that this loop has no test for an ignored label.
            let classes = Classes::new(classes.count, None);
            tally.add(pairs, weights, |a, b| place(classes, a, b).map(cell));
        } else if self.diagonal.is_empty() {
            tally.add(pairs, weights, |a, b| place(classes, a, b).map(cell));
        } else {
            let (diagonal, zero) = (&mut self.diagonal[..side], Zeroable::zeroed());
            let (mut others, mut len) = ([(0, zero); BLOCK], 0);
            for ((&label, &prediction), weight) in pairs[0].iter().zip(pairs[1]).zip(weights) {
                let Some([row, column]) = place(classes, label, prediction) else { continue };
                let on_diagonal = select_unpredictable(row == column, weight.sum(), zero);
                diagonal[row] = W::add(diagonal[row], on_diagonal);
                others[len] = (cell([row, column]), weight.sum());
                len += usize::from(row != column);
            }
            tally.add_sums(others[..len].iter().copied());
        }
        self.worst = worst;
    }

    /// Raises `worst` to the worst of this thread's samples.
    pub fn finish(self, tally: &mut Tally<'_, W>, worst: &Mutex<Flaw>) {
        let stride = self.diagonal.len() + 1;
        tally.add_sums((0..).step_by(stride).zip(self.diagonal));
        let mut worst = worst.lock();
        *worst = self.worst.max(*worst);
    }
}

#[derive(Clone)]
struct Samples<'a> {
    labels: LabelReader<'a>,
    predictions: LabelReader<'a>,
    weights: Option<Reader<'a>>,
}

impl<'a> Samples<'a> {
    fn of(request: &Request<'a>) -> Self {
        let (space, renamings) = (request.samples(), request.renamings_on_cpu());
        // SAFETY: the space is that of these three tensors, which are on the CPU and borrowed.
        unsafe {
            Self {
                labels: LabelReader::new(
                    Reader::new(&space, 0, request.labels.dtype()),
                    renamings[0],
                ),
                predictions: LabelReader::new(
                    Reader::new(&space, 1, request.predictions.dtype()),
                    renamings[1],
                ),
                weights: request.weights.map(|weights| Reader::new(&space, 2, weights.dtype())),
            }
        }
    }
}
