//! Adding samples up in the cells of a table, on all threads, once each
//! sample's cell is known.

mod plan;
mod stripes;
mod sums;
mod table;
mod weight;

use crate::Result;
use crate::cpu::{pieces, zeroed_vec};
use bytemuck::cast_slice_mut;
use plan::Plan;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use stripes::Stripes;
use sums::Sums;
pub(crate) use sums::Tally;
pub(crate) use table::Table;
pub(crate) use weight::{One, Weight};

/// The samples to locate and add at a time. Their cells stay in the first-level cache.
pub(crate) const BLOCK: usize = 512;
/// The samples that make it worth waking a thread.
pub(crate) const GRAIN: usize = 1 << 16;
/// The samples that a thread takes at a time.
const TURN: usize = 1 << 14;
/// A small table keeps this many sums for each cell and uses them in turn, so that in a run of one
/// cell an addition need not wait for the one before.
const WAYS: usize = 4;

/// One thread's share of the samples, in ranges of up to [`BLOCK`].
pub(crate) type Blocks<'a> = &'a mut dyn Iterator<Item = Range<usize>>;

/// Hands one thread's samples to its [`Tally`].
pub(crate) type Locate<'a, W> = dyn Fn(Blocks<'_>, &mut Tally<'_, W>) + Sync + 'a;

impl Table<'_> {
    /// Adds `samples` samples. A small call leaves the thread pool alone.
    pub fn tally<W: Weight>(&mut self, samples: usize, locate: &Locate<'_, W>) -> Result<()> {
        for round in pieces(0..samples, W::CAPACITY.min(samples.max(1))) {
            let threads = if round.len() < 2 * GRAIN { 1 } else { crate::cpu::thread_count() };
            match Plan::new(round.len(), self.len(), size_of::<W::Sum>(), threads) {
                Plan::Direct => locate(
                    &mut pieces(round, BLOCK),
                    &mut Tally(Sums::Direct(self.parts(usize::MAX).remove(0))),
                ),
                Plan::Private { threads, ways } => {
                    self.through_copies(round, threads, ways, locate)?
                }
                Plan::Striped { threads } => self.through_queues(round, threads, locate)?,
            }
        }
        Ok(())
    }

    fn through_copies<W: Weight>(
        &mut self,
        samples: Range<usize>,
        threads: usize,
        ways: usize,
        locate: &Locate<'_, W>,
    ) -> Result<()> {
        const MERGE_GRAIN: usize = 1 << 14;
        // One more cell takes the samples that do not count, so that they cost no branch.
        let len = (self.len() + 1) * ways;
        let copies = share_blocks(samples, threads, |blocks| {
            let mut copy = zeroed_vec::<W::Sum>(len)?;
            let mut tally = Tally(match ways {
                1 => Sums::Plain(&mut copy),
                _ => Sums::Interleaved(copy.as_chunks_mut().0),
            });
            locate(blocks, &mut tally);
            Ok(copy)
        })?;
        let size = if threads == 1 { self.len() } else { MERGE_GRAIN };
        self.for_each_part(size, |first, mut part| {
            for copy in &copies {
                let sums = &copy[first * ways..][..part.len() * ways];
                if ways == 1 {
                    part.add::<W>(sums.iter().copied().enumerate());
                } else {
                    let sum = |ways: &[_; WAYS]| ways[1..].iter().copied().fold(ways[0], W::add);
                    part.add::<W>(sums.as_chunks().0.iter().map(sum).enumerate());
                }
            }
        });
        Ok(())
    }

    fn through_queues<W: Weight>(
        &mut self,
        samples: Range<usize>,
        threads: usize,
        locate: &Locate<'_, W>,
    ) -> Result<()> {
        let stripes = Stripes::of(self);
        share_blocks(samples, threads, |blocks| {
            stripes.with_queues(|queues| {
                let mut tally = Tally(Sums::Queued(queues));
                locate(blocks, &mut tally);
            });
            Ok(())
        })?;
        Ok(())
    }
}

/// Runs `work` that many times at once. Each takes ranges of `samples` for as long as any are left.
pub(super) fn share_blocks<R: Send>(
    samples: Range<usize>,
    threads: usize,
    work: impl Fn(Blocks<'_>) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(samples.start);
    let take = || {
        let start = next.fetch_add(TURN, Ordering::Relaxed);
        (start < samples.end).then(|| start..samples.end.min(start + TURN))
    };
    let work = || work(&mut std::iter::from_fn(take).flat_map(|range| pieces(range, BLOCK)));
    crate::cpu::on_threads(threads, work).into_iter().collect()
}

/// Whether `samples` of that many bytes are best counted by [`count_patterns`].
pub(crate) fn suits_patterns(samples: usize, bytes: usize) -> bool {
    const SAMPLES_PER_PATTERN: usize = 4;
    bytes <= 2 && samples >= SAMPLES_PER_PATTERN << (8 * bytes)
}

/// Each bit pattern that occurs among samples of one or two bytes, with its count. An op then
/// works out the cell of each pattern once, and not that of each sample.
pub(crate) fn count_patterns(
    samples: usize,
    bytes: usize,
    locate: &Locate<'_, One>,
) -> Result<Vec<(u64, i64)>> {
    let mut counts = zeroed_vec::<i64>(1 << (8 * bytes))?;
    Table::Wide(cast_slice_mut(&mut counts)).tally(samples, locate)?;
    Ok((0..).zip(counts).filter(|&(_, count)| count > 0).collect())
}

#[cfg(test)]
mod tests {
    use super::{GRAIN, Table, Weight};

    /// Counted in sums that overflow, and so panic, unless the samples are taken in rounds.
    #[derive(Clone, Copy)]
    struct Narrow;

    impl Weight for Narrow {
        type Sum = u8;
        const CAPACITY: usize = u8::MAX as usize;

        fn sum(self) -> u8 {
            1
        }

        fn add(a: u8, b: u8) -> u8 {
            a.strict_add(b)
        }

        fn add_to_bits(bits: u64, sum: u8) -> u64 {
            bits + u64::from(sum)
        }
    }

    #[test]
    fn a_cell_takes_more_samples_than_a_sum_holds() {
        let mut cells = [0; 2];
        let result = Table::Wide(&mut cells).tally::<Narrow>(10_000, &|blocks, tally| {
            blocks.for_each(|block| tally.add_sums(block.map(|_| (1, 1))));
        });
        assert_eq!((result, cells), (Ok(()), [0, 10_000]));
    }

    #[test]
    fn every_plan_counts_alike() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        for samples in [0, 1001, 3 * GRAIN + 7] {
            for len in [1, 50, 20_000, 1 << 17] {
                // Runs and lone samples, some of them one past the last cell.
                let cell =
                    |at: usize| (if at & 256 == 0 { at / 40 } else { at * 7919 }) % (len + 1);
                let mut expected = vec![0; len + 1];
                (0..samples).for_each(|at| expected[cell(at)] += 1);
                let mut counts = vec![0; len];
                let result = pool.install(|| {
                    Table::Narrow(&mut counts).tally(samples, &|blocks, tally| {
                        for block in blocks {
                            tally.count(&block.map(|at| cell(at) as u32).collect::<Vec<_>>());
                        }
                    })
                });
                assert!(result.is_ok() && counts == expected[..len], "{samples} in {len} cells");
            }
        }
    }
}
