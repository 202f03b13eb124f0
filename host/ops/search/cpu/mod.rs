//! The nearest codes on the CPU.
//!
//! Each task finds the nearest codes in its segment, and merges them into its batch's rows of the
//! ids. Those hold keys until the last segment is in, and give later tasks a bound to start from.

mod nearest;
mod plan;
mod scan;

use super::Request;
use crate::copy::reader::Reader;
use crate::cpu::{map_ranges, pieces, slice_mut};
use crate::{Tensor, ViewMut};
use nearest::{NONE, Nearest, unpack};
use parking_lot::Mutex;
use plan::Plan;
use scan::Tile;
use std::ops::Range;
use twinops_kernels::ops::search::Keys;

pub(super) fn run(request: &Request<'_>, distances: ViewMut<'_>, ids: ViewMut<'_>) {
    let &Request { codes, queries, k } = request;
    let [m, n] = [queries, codes].map(|rows| rows.shape()[0]);
    // SAFETY: the outputs are contiguous `i32` and `i64` tensors on the CPU, borrowed exclusively.
    let (distances, keys) = unsafe {
        (slice_mut::<i32>(distances.address, m * k), slice_mut::<u64>(ids.address, m * k))
    };
    let (codes, queries) = (Rows::of(codes), Rows::of(queries));
    let plan = Plan::new([m, n], codes.row_bytes(), k, crate::cpu::thread_count);
    let (format, segments) = (Keys::for_rows(n), n.div_ceil(plan.segment));
    let batches: Vec<_> =
        (distances.chunks_mut(plan.batch * k).zip(keys.chunks_mut(plan.batch * k)))
            .map(|(distances, keys)| Batch {
                distances,
                keys,
                k,
                format,
                segments,
                started: false,
                merged: 0,
            })
            .map(Mutex::new)
            .collect();
    let work = |tasks: Range<usize>| {
        let (mut codes, mut queries, mut columns) = (codes.clone(), queries.clone(), Vec::new());
        for task in tasks {
            // A thread's tasks are neighbours, so each starts from the bounds of the one before.
            let (batch, segment) = (task / segments, task % segments);
            let queries = queries.bytes(part(batch, plan.batch, m));
            let mut nearest = batches[batch].lock().start();
            for ids in pieces(part(segment, plan.segment, n), plan.tile) {
                let (code_bytes, first_id) = (codes.row_bytes(), ids.start);
                let tile = Tile { codes: codes.bytes(ids), code_bytes, first_id };
                if plan.by_columns {
                    scan::by_columns(tile, queries, &mut nearest, &mut columns);
                } else {
                    scan::by_rows(tile, queries, &mut nearest);
                }
            }
            batches[batch].lock().merge(nearest);
        }
    };
    let tasks = segments * batches.len();
    map_ranges(tasks, if plan.is_parallel { 1 } else { tasks }, work, |(), ()| ());
}

/// Part `number` of `0..len`, cut into parts of `size`.
fn part(number: usize, size: usize, len: usize) -> Range<usize> {
    number * size..len.min((number + 1) * size)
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

/// A batch's rows of the outputs.
struct Batch<'a> {
    distances: &'a mut [i32],
    /// The ids, once every segment has been merged.
    keys: &'a mut [u64],
    k: usize,
    format: Keys,
    segments: usize,
    started: bool,
    merged: usize,
}

impl Batch<'_> {
    fn start(&mut self) -> Vec<Nearest> {
        if !std::mem::replace(&mut self.started, true) {
            self.keys.fill(NONE);
        }
        self.keys.chunks(self.k).map(|known| Nearest::beside(known, self.format)).collect()
    }

    fn merge(&mut self, nearest: Vec<Nearest>) {
        for (known, nearest) in self.keys.chunks_mut(self.k).zip(nearest) {
            nearest.merge_into(known);
        }
        self.merged += 1;
        if self.merged == self.segments {
            self.keys.chunks_mut(self.k).for_each(<[u64]>::sort_unstable);
            for (key, distance) in self.keys.iter_mut().zip(&mut *self.distances) {
                (*distance, *key) = unpack(self.format, *key);
            }
        }
    }
}
