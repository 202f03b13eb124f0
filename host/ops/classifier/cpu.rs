//! The passes over a classifier's scores on the CPU.

use super::{Slotted, Sorted};
use crate::common::tally::cpu::{BLOCK, GRAIN};
use crate::common::tally::located::{Samples, Target};
use crate::copy::reader::Reader;
use crate::cpu::vectorised_for;
use crate::cpu::{map_ranges, pieces, slice_mut, store_sized, vectorised};
use crate::{DType, Result, Tensor, ViewMut};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use twinops_kernels::number::promotes_to;
use twinops_kernels::ops::classifier::exact::{Keying, Lists, RUN, Sums};
use twinops_kernels::ops::classifier::grid::Grid;
use twinops_kernels::ops::classifier::ranks::is_ahead;
use twinops_kernels::ops::classifier::reliability::{Bins, WORDS};
use twinops_kernels::ops::classifier::{Types, is_nan, key, slot};
use twinops_kernels::tally::located::NOWHERE;

pub(super) fn count(grid: Grid, samples: &Samples<'_>, table: ViewMut<'_>) -> Result<bool> {
    let are_good = AtomicBool::new(true);
    samples.add_on_cpu(Target::Counts(table), &|[scores, slots], cells| {
        vectorised_for(
            grid.types.slots,
            #[inline(always)]
            |dtype| {
                for (cell, &bits) in cells.iter_mut().zip(slots) {
                    *cell = slot(dtype, bits).into();
                }
            },
        );
        vectorised_for(
            grid.types.scores,
            #[inline(always)]
            |dtype| {
                let grid = { grid };
                for (cell, &bits) in cells.iter_mut().zip(scores) {
                    *cell = grid.cell(Grid::read(dtype, bits), *cell as u32);
                }
            },
        );
        if cells.contains(&NOWHERE) {
            are_good.store(false, Relaxed);
        }
    })?;
    Ok(are_good.into_inner())
}

/// Gives `visit` each block of a range, with the reader of the scores, and the slots.
fn for_each_block(
    batch: Slotted<'_>,
    range: Range<usize>,
    mut visit: impl FnMut(&mut Reader<'_>, Range<usize>, &[u32]),
) {
    let ([mut scores, mut given], mut slots) =
        ([batch.scores, batch.slots].map(Reader::in_row_major_order), [0; BLOCK]);
    for block in pieces(range, BLOCK) {
        let words = given.words(block.clone());
        vectorised_for(
            batch.slots.dtype(),
            #[inline(always)]
            |dtype| {
                for (own, &bits) in slots.iter_mut().zip(words) {
                    *own = slot(dtype, bits);
                }
            },
        );
        visit(&mut scores, block.clone(), &slots[..block.len()]);
    }
}

fn added(mut sums: Vec<u64>, more: Vec<u64>) -> Vec<u64> {
    for (sum, term) in sums.iter_mut().zip(more) {
        *sum += term;
    }
    sums
}

pub(super) fn reliability(batch: Slotted<'_>, bins: Bins) -> Option<Vec<u64>> {
    let count = |range| {
        let (mut words, mut are_good) = (vec![0; (bins.count * WORDS) as usize], true);
        for_each_block(batch, range, |scores, block, labels| {
            for (&probability, &label) in scores.values::<f64>(block).iter().zip(labels) {
                match bins.entry(probability, label) {
                    NOWHERE => are_good = false,
                    entry => {
                        let word = (entry >> 32) as usize;
                        words[word] += 1;
                        words[word & !1 | 2] += u64::from(entry as u32);
                    }
                }
            }
            // The low parts must not overflow.
            words.as_chunks_mut().0.iter_mut().for_each(|[_, _, low, high]| {
                (*low, *high) = (*low % (1 << 32), *high + (*low >> 32))
            });
        });
        are_good.then_some(words)
    };
    map_ranges(batch.scores.len(), GRAIN, count, |first, second| Some(added(first?, second?)))
}

/// The number of positives.
pub(super) fn split(batch: Slotted<'_>, keying: Keying, keys: &mut Tensor) -> Option<usize> {
    let (front, back) = (AtomicUsize::new(0), AtomicUsize::new(keys.len()));
    let (address, size) = (keys.address, keying.size as usize);
    let split = |range| {
        let mut are_good = true;
        for_each_block(batch, range, |scores, block, slots| {
            let positives = slots.iter().filter(|&slot| slot % 2 == 1).count();
            let negatives = slots.len() - positives;
            let mut places = [
                back.fetch_sub(negatives, Relaxed) - negatives,
                front.fetch_add(positives, Relaxed),
            ];
            let scores = scores.words(block);
            vectorised_for(
                keying.types.scores,
                #[inline(always)]
                |dtype| {
                    for (&bits, &slot) in scores.iter().zip(slots) {
                        are_good &= !is_nan(dtype, bits) & (slot / 2 < keying.classes);
                        let place = &mut places[slot as usize % 2];
                        // SAFETY: the keys are borrowed exclusively, and this block has claimed the place.
                        unsafe {
                            store_sized(
                                address + *place * size,
                                size,
                                keying.key(slot / 2, key(dtype, bits)),
                            )
                        };
                        *place += 1;
                    }
                },
            );
        });
        are_good
    };
    map_ranges(keys.len(), GRAIN, split, |first, second| first & second).then(|| front.into_inner())
}

pub(super) fn sums(&Sorted { lists, ref keys }: &Sorted) -> Vec<Sums> {
    fn of<K: Copy + Into<u64> + Sync>(lists: Lists, keys: &[K]) -> Vec<u64> {
        let sweep = |range: Range<usize>| {
            let mut sums = vec![[0; 4]; lists.keying.classes as usize];
            let bounds = [range.start as u32, range.end as u32, RUN];
            let (class, last) = lists.sweep(
                bounds,
                |index| keys[index as usize].into(),
                |class, found| sums[class as usize] = found,
            );
            sums[class as usize] = last;
            sums.into_flattened()
        };
        map_ranges(lists.positives as usize, GRAIN, sweep, added)
    }
    let words = match keys.as_slice::<u32>() {
        Some(keys) => of(lists, keys),
        None => of(lists, keys.as_slice::<u64>().expect("the keys are contiguous")),
    };
    words.as_chunks().0.to_vec()
}

/// Of a row of floats, whose comparisons take whole vectors.
#[inline(always)]
fn rank_among(scores: &[f32], label: usize) -> u32 {
    let count = |scores: &[f32], test: fn(f32, f32) -> bool, own| {
        scores.iter().map(|&score| u32::from(test(score, own))).sum::<u32>()
    };
    match scores.get(label) {
        Some(&own) if count(scores, |score, _| score.is_nan(), own) == 0 => {
            count(&scores[..label], |score, own| score >= own, own)
                + count(&scores[label..], |score, own| score > own, own)
        }
        _ => scores.len() as u32,
    }
}

pub(super) fn ranks(types: Types, labels: &Tensor, scores: &Tensor, out: &mut Tensor) {
    let (classes, address) = (scores.shape()[1], out.address);
    let rank_rows = |rows: Range<usize>| {
        let [mut labels, mut scores] = [labels, scores].map(Reader::in_row_major_order);
        for block in pieces(rows, BLOCK.div_ceil(classes)) {
            let labels = labels.words(block.clone()).iter().map(|&bits| slot(types.slots, bits));
            // SAFETY: the output is new, and these rows are this thread's.
            let ranks = unsafe { slice_mut::<u32>(address + 4 * block.start, block.len()) };
            let (places, dtype) = (block.start * classes..block.end * classes, types.scores);
            if promotes_to(dtype, DType::F32) {
                let rows = scores.values::<f32>(places).chunks(classes).zip(labels);
                vectorised(
                    #[inline(always)]
                    || {
                        for (rank, (row, label)) in ranks.iter_mut().zip(rows) {
                            *rank = rank_among(row, label as usize);
                        }
                    },
                );
                continue;
            }
            for (rank, (row, label)) in
                ranks.iter_mut().zip(scores.words(places).chunks(classes).zip(labels))
            {
                let own = row
                    .get(label as usize)
                    .filter(|_| !row.iter().any(|&bits| is_nan(dtype, bits)));
                let ahead = |&own| {
                    (0..)
                        .zip(row)
                        .filter(|&(class, &bits)| is_ahead(dtype, (class, bits), (label, own)))
                        .count()
                };
                *rank = own.map_or(classes, ahead) as u32;
            }
        }
    };
    map_ranges(out.len(), GRAIN.div_ceil(classes), rank_rows, |(), ()| ());
}
