//! The codes within a bound on the CPU, as a list or as groups.

use super::super::batch::{BATCH_BITS, Batch};
use super::sieve::{Keep, Sieve, forest};
use super::{Request, Rows, Tasks, run};
use crate::cpu::{map_ranges, memory, pieces, slice_mut, zeroed_vec};
use crate::{Result, Tensor, View};
use parking_lot::Mutex;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use twinops_kernels::ops::search::sink::Packing;

/// The results that make it worth waking a thread.
const GRAIN: usize = 1 << 14;
/// Those that a query holds before they are added to the list.
const MOST_HELD: usize = 1 << 10;

struct Listing<'a, 'r> {
    request: &'r Request<'a>,
    packing: Packing,
    farthest: u32,
    most: usize,
    /// `None` once they are too many.
    words: Mutex<Result<Option<Vec<u64>>>>,
    has_ended: AtomicBool,
}

impl Listing<'_, '_> {
    fn take(&self, sieves: &mut [Sieve<'_>], fewest: usize) {
        for sieve in sieves {
            let Keep::Matches { words: more, .. } = &mut sieve.keep else { continue };
            if more.len() < fewest {
                continue;
            }
            let mut all = self.words.lock();
            if let Ok(Some(words)) = &mut *all {
                match words.len() + more.len() {
                    len if len > self.most => *all = Ok(None),
                    len if words.try_reserve(more.len()).is_err() => {
                        *all = Err(memory::no_room(8 * len))
                    }
                    _ => words.append(more),
                }
            }
            self.has_ended.store(!matches!(*all, Ok(Some(_))), Relaxed);
        }
    }
}

impl<'a> Tasks<'a> for Listing<'a, '_> {
    fn start<'q>(
        &self,
        _: usize,
        queries: impl Iterator<Item = (usize, &'q [u8])>,
    ) -> Vec<Sieve<'a>> {
        let keep = |query: usize| Keep::Matches {
            packing: self.packing,
            query: query as u32,
            words: Vec::new(),
        };
        queries
            .map(|query| {
                Sieve::new(self.request, query, u64::from(self.farthest) + 1, keep(query.0))
            })
            .collect()
    }

    fn goes_on(&self, sieves: &mut [Sieve<'a>]) -> bool {
        self.take(sieves, MOST_HELD);
        !self.has_ended.load(Relaxed)
    }

    fn finish(&self, _: usize, mut sieves: Vec<Sieve<'a>>) {
        self.take(&mut sieves, 1);
    }
}

/// The matches as `u64` words in any order, or `None` if they are more than `most`.
pub fn matches(
    request: &Request<'_>,
    packing: Packing,
    farthest: u32,
    most: usize,
) -> Result<Option<Tensor>> {
    let listing = Listing {
        request,
        packing,
        farthest,
        most,
        words: Mutex::new(Ok(Some(Vec::new()))),
        has_ended: false.into(),
    };
    run(request, request.plan(1), &listing);
    let into_tensor = |words: Vec<u64>| {
        let len = words.len();
        Tensor::from_vec(words, &[len])
    };
    listing.words.into_inner()?.map(into_tensor).transpose()
}

pub fn unpack(
    request: &Request<'_>,
    &Batch { packing, words, first_query, earlier, results: [limits, values, ids] }: &Batch<'_>,
) {
    let words = words.as_slice::<u64>().expect("the words are contiguous");
    let result = |at: usize| {
        let (query, key) = packing.unpack(words[at]);
        (earlier + at, query as usize, Some(key))
    };
    // SAFETY: the results are new and have room for all batches, and each place is one thread's.
    let write = |part: std::ops::Range<usize>| unsafe {
        request.write(packing.keys, [values, ids], part.map(result))
    };
    map_ranges(words.len(), GRAIN, write, |(), ()| ());
    if !limits.is_empty() {
        // SAFETY: the limits are new, and one more than all the queries.
        let ends =
            unsafe { slice_mut::<u64>(limits.address + 8 * (first_query + 1), request.rows()[1]) };
        for (next, end) in (1..).zip(ends) {
            *end = earlier as u64
                + packing.count_before(next, words.len() as u64, |at| words[at as usize]);
        }
    }
}

struct Joining<'a, 'r> {
    request: &'r Request<'a>,
    parents: &'a [AtomicU64],
    first_row: usize,
    farthest: u32,
}

impl<'a> Tasks<'a> for Joining<'a, '_> {
    fn start<'q>(
        &self,
        _: usize,
        queries: impl Iterator<Item = (usize, &'q [u8])>,
    ) -> Vec<Sieve<'a>> {
        let keep = |query| Keep::Groups { parents: self.parents, query, first_row: self.first_row };
        queries
            .map(|query| {
                Sieve::new(self.request, query, u64::from(self.farthest) + 1, keep(query.0))
            })
            .collect()
    }
}

/// Fills `groups`, which is contiguous.
pub fn groups(request: &Request<'_>, farthest: u32, groups: &mut Tensor) -> Result<()> {
    let [n, _] = request.rows();
    // SAFETY: the groups are `n` aligned words, borrowed exclusively.
    let parents: &[AtomicU64] =
        unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(groups.address), n) };
    let is_first = join_equal(request, parents)?;
    let is_first = View::from_slice(&is_first, &[n])?;
    for queries in pieces(0..if farthest == 0 { 0 } else { n }, 1 << BATCH_BITS) {
        let first_row = queries.start;
        Request { allowed: Some(&is_first), ..*request }.for_queries(queries, |request| {
            run(request, request.plan(1), &Joining { request, parents, first_row, farthest });
            Ok(())
        })?;
    }
    let forest = forest(parents);
    (0..).zip(parents).for_each(|(row, parent)| parent.store(forest.root(row), Relaxed));
    Ok(())
}

/// Makes each code's parent the first that is equal to it, and says for each whether that is itself.
fn join_equal(request: &Request<'_>, parents: &[AtomicU64]) -> Result<Vec<bool>> {
    let (mut slots, mut is_first) =
        (zeroed_vec::<u32>(2 * parents.len())?, zeroed_vec(parents.len())?);
    let (mut codes, mut others, hasher) =
        (Rows::of(request.codes), Rows::of(request.codes), RandomState::new());
    for (row, parent) in parents.iter().enumerate() {
        let code = codes.bytes(row..row + 1);
        let mut slot = hasher.hash_one(code) as usize % slots.len();
        // A slot holds one more than a row.
        while let end @ 1.. = slots[slot] as usize
            && others.bytes(end - 1..end) != code
        {
            slot = (slot + 1) % slots.len();
        }
        if slots[slot] == 0 {
            (slots[slot], is_first[row]) = (row as u32 + 1, true);
        }
        parent.store(u64::from(slots[slot] - 1), Relaxed);
    }
    Ok(is_first)
}
