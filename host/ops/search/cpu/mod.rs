//! Searches on the CPU. Each task has a batch of queries sieve a segment of the codes.

mod best;
mod nearest;
mod plan;
mod scan;
mod sieve;
mod within;

pub(super) use best::nearest;
pub(super) use within::{groups, matches, unpack};

use super::Request;
use crate::Tensor;
use crate::copy::reader::Reader;
use crate::cpu::{map_ranges, pieces, store_sized};
use plan::Plan;
use scan::{Columns, Tile};
use sieve::Sieve;
use std::ops::Range;
use twinops_kernels::ops::search::Keys;
use twinops_kernels::ops::search::measure::{Bits, Measure};

/// What a kind of search does around each task's scan.
trait Tasks<'a>: Sync {
    /// A sieve for each of a batch's queries, which come with their numbers.
    fn start<'q>(
        &self,
        batch: usize,
        queries: impl Iterator<Item = (usize, &'q [u8])>,
    ) -> Vec<Sieve<'a>>;

    /// Called before each tile. Returns whether to go on.
    fn goes_on(&self, _: &mut [Sieve<'a>]) -> bool {
        true
    }

    fn finish(&self, _batch: usize, _: Vec<Sieve<'a>>) {}
}

fn run<'a>(request: &Request<'a>, plan: Plan, tasks: &impl Tasks<'a>) {
    let ([n, m], is_tanimoto) = (request.rows(), request.measure == Measure::Tanimoto);
    let segments = n.div_ceil(plan.segment);
    let work = |numbers: Range<usize>| {
        let (mut codes, mut queries, mut columns) =
            (Rows::of(request.codes), Rows::of(request.queries), Columns::default());
        let code_bytes = codes.row_bytes();
        // A thread's tasks are neighbours, so each starts from the bounds of the one before.
        for (batch, segment) in numbers.map(|task| (task / segments, task % segments)) {
            let own = part(batch, plan.batch, m);
            let queries = queries.bytes(own.clone());
            let mut sieves = tasks.start(batch, own.zip(queries.chunks_exact(code_bytes)));
            for ids in pieces(part(segment, plan.segment, n), plan.tile) {
                if !tasks.goes_on(&mut sieves)
                    || !sieves.iter().any(|sieve| sieve.wants_any_below(n))
                {
                    break;
                }
                if sieves.iter().any(|sieve| sieve.wants_any_below(ids.end)) {
                    let tile = Tile { first_id: ids.start, codes: codes.bytes(ids), code_bytes };
                    match (plan.by_columns, is_tanimoto) {
                        (true, false) => {
                            scan::by_columns::<false>(tile, queries, &mut sieves, &mut columns)
                        }
                        (true, true) => {
                            scan::by_columns::<true>(tile, queries, &mut sieves, &mut columns)
                        }
                        (false, false) => scan::by_rows::<false>(tile, queries, &mut sieves),
                        (false, true) => scan::by_rows::<true>(tile, queries, &mut sieves),
                    }
                }
            }
            tasks.finish(batch, sieves);
        }
    };
    let count = segments * m.div_ceil(plan.batch);
    map_ranges(count, if plan.is_parallel { 1 } else { count }, work, |(), ()| ());
}

/// Part `number` of `0..len`, cut into parts of `size`.
fn part(number: usize, size: usize, len: usize) -> Range<usize> {
    number * size..len.min((number + 1) * size)
}

impl Request<'_> {
    fn plan(&self, k: usize) -> Plan {
        let [n, m] = self.rows();
        Plan::new([m, n], self.bits() / 8, k, crate::cpu::thread_count)
    }

    /// Writes results, given each one's place, query and key.
    ///
    /// # Safety
    /// The values and ids must be contiguous and on the CPU, and the places exist and be this thread's.
    unsafe fn write(
        &self,
        keys: Keys,
        [values, ids]: [&Tensor; 2],
        results: impl Iterator<Item = (usize, usize, Option<u64>)>,
    ) {
        let (mut codes, mut queries, size) =
            (Rows::of(self.codes), Rows::of(self.queries), values.dtype().size());
        for (place, query, key) in results {
            let row = key.map(|key| keys.row(key) as usize);
            let value = match (self.measure, row) {
                (Measure::Hamming, _) => key.map_or(i32::MAX, |key| keys.distance(key)) as u64,
                (_, None) => f64::NEG_INFINITY.to_bits(),
                (_, Some(row)) => {
                    let pair = [codes.bytes(row..row + 1), queries.bytes(query..query + 1)];
                    let differing =
                        pair[0].iter().zip(pair[1]).map(|(a, b)| (a ^ b).count_ones()).sum();
                    Bits { differing, set: pair.map(scan::set_bits).iter().sum() }
                        .similarity()
                        .to_bits()
                }
            };
            let id = |row: usize| (self.first_id + row as i64) as u64;
            // SAFETY: the caller's contract.
            unsafe {
                store_sized(values.address + place * size, size, value);
                if self.is_triangular {
                    store_sized(ids.address + 16 * place, 8, id(query));
                }
                let place = if self.is_triangular { 2 * place + 1 } else { place };
                store_sized(ids.address + 8 * place, 8, row.map_or(u64::MAX, id));
            }
        }
    }
}

/// The rows of a matrix of any layout, as bytes.
#[derive(Clone)]
struct Rows<'a> {
    reader: Reader<'a>,
    row_len: usize,
}

impl<'a> Rows<'a> {
    fn of(matrix: &'a Tensor) -> Self {
        Self { reader: Reader::in_row_major_order(matrix), row_len: matrix.shape()[1] }
    }

    fn row_bytes(&self) -> usize {
        self.row_len * self.reader.dtype().size()
    }

    fn bytes(&mut self, rows: Range<usize>) -> &[u8] {
        self.reader.bits(rows.start * self.row_len..rows.end * self.row_len)
    }
}
