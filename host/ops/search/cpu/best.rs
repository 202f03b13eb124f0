//! The nearest codes on the CPU.
//!
//! Each task finds the nearest codes in its segment, and merges them into its batch's rows of the ids.
//! Those hold keys until the last segment is in, and give later tasks a bound to start from.

use super::nearest::{NONE, Nearest};
use super::sieve::{Keep, Sieve};
use super::{Request, Tasks, run};
use crate::Tensor;
use crate::cpu::{pieces, slice_mut};
use parking_lot::Mutex;
use std::ops::Range;
use twinops_kernels::ops::search::Keys;

struct Best<'a, 'r> {
    request: &'r Request<'a>,
    k: usize,
    format: Keys,
    /// The values and the ids, which are borrowed exclusively. A batch's rows go with its lock.
    results: [&'r Tensor; 2],
    batches: Vec<Mutex<Batch>>,
}

struct Batch {
    queries: Range<usize>,
    is_started: bool,
    segments_left: usize,
}

/// Fills the values and ids, which are contiguous.
pub fn nearest(request: &Request<'_>, k: usize, [values, ids]: [&mut Tensor; 2]) {
    let ([n, m], plan) = (request.rows(), request.plan(k));
    let batch = |queries| {
        Mutex::new(Batch { queries, is_started: false, segments_left: n.div_ceil(plan.segment) })
    };
    let batches = pieces(0..m, plan.batch).map(batch).collect();
    run(
        request,
        plan,
        &Best { request, k, format: Keys::for_rows(n), results: [values, ids], batches },
    );
}

impl Best<'_, '_> {
    fn keys<'b>(&self, batch: &'b mut Batch) -> &'b mut [u64] {
        // SAFETY: these are the batch's rows of the ids, and the caller holds its lock.
        unsafe {
            slice_mut(
                self.results[1].address + 8 * batch.queries.start * self.k,
                batch.queries.len() * self.k,
            )
        }
    }
}

impl<'a> Tasks<'a> for Best<'a, '_> {
    fn start<'q>(
        &self,
        batch: usize,
        queries: impl Iterator<Item = (usize, &'q [u8])>,
    ) -> Vec<Sieve<'a>> {
        let mut batch = self.batches[batch].lock();
        if !std::mem::replace(&mut batch.is_started, true) {
            self.keys(&mut batch).fill(NONE);
        }
        let sieve = |(query, known)| {
            let nearest = Nearest::beside(known, self.format);
            Sieve::new(self.request, query, nearest.bound(), Keep::Nearest(nearest))
        };
        queries.zip(self.keys(&mut batch).chunks(self.k)).map(sieve).collect()
    }

    fn finish(&self, batch: usize, sieves: Vec<Sieve<'a>>) {
        let (mut batch, k) = (self.batches[batch].lock(), self.k);
        for (known, sieve) in self.keys(&mut batch).chunks_mut(k).zip(sieves) {
            if let Keep::Nearest(nearest) = sieve.keep {
                nearest.merge_into(known);
            }
        }
        batch.segments_left -= 1;
        if batch.segments_left == 0 {
            let (first, mut keys) = (batch.queries.start * k, self.keys(&mut batch).to_vec());
            keys.chunks_mut(k).for_each(<[u64]>::sort_unstable);
            let results = (first..)
                .zip(keys)
                .map(|(place, key)| (place, place / k, (key != NONE).then_some(key)));
            // SAFETY: these are the batch's own places.
            unsafe { self.request.write(self.format, self.results, results) };
        }
    }
}
