//! A job on the CPU.
//!
//! The output is cut into tiles that fit the cache. An input that is not contiguous within a tile,
//! or not of the job's type, is staged through a buffer, so that a function needs only one loop, over
//! plain slices. A buffer that already holds the right elements, as for a bias or a plain number, is
//! not filled again.

mod buffer;
mod strided;
mod tiling;

use super::{Job, OUT, Source};
use crate::cpu::{CACHE_LINE, LEAD_BYTES, memory, streaming};
use crate::layout::space::{Axis, Space, step};
use crate::{DType, cpu};
use buffer::{Buffer, StagedInput};
use std::array::from_fn;
use std::ops::{BitOr, Range};
use tiling::Tiling;

/// Computes a number of contiguous elements, given each operand's address, and says whether it met a
/// bad one. The inputs are of the job's type, and do not overlap the output.
type Line<'a, const K: usize> = dyn Fn([usize; K], usize) -> bool + Sync + 'a;

/// How much of a line is computed before it is streamed out. With pieces this small, reads and
/// writes are in flight together.
const PIECE_BYTES: usize = 1024;

impl<const K: usize> Job<'_, K> {
    /// The grain of a function that keeps up with memory.
    pub fn memory_bound_grain(&self) -> usize {
        (256 << 10) / self.widest()
    }

    /// Says whether `compute` met a bad element. `grain` is the fewest elements that are worth
    /// handing to another thread.
    ///
    /// # Safety
    /// The operands must be on the CPU, and the output borrowed exclusively. `compute` must write
    /// only valid elements of the output's type.
    pub unsafe fn run_on_cpu(&self, grain: usize, compute: &Line<'_, K>) -> bool {
        let mut space = self.elements();
        for (origin, operand) in space.origins.iter_mut().zip(&self.operands) {
            if let Source::Constant(bits) = operand {
                // Elements are little-endian, so the word starts with the one in its low bytes.
                *origin = std::ptr::from_ref(bits).expose_provenance();
            }
        }
        // The system clears a new page when it is first written, which leaves it in the cache. Streaming
        // still pays then, unless there is little to read.
        let is_narrow = |k: usize| {
            self.operands[k].tensor().is_none() || self.dtypes[k].size() < self.dtypes[OUT].size()
        };
        let is_new = || memory::is_untouched(space.addresses(space.len() / 2)[OUT]);
        let may_stream = streaming::pays_for(space.len() * self.widest())
            && !((1..K).all(is_narrow) && is_new());
        let tiling = Tiling::new(space, self.widest(), grain);
        // SAFETY: the tiling covers the job's tensors and constants, which are borrowed, and the
        // ranges of tiles are disjoint.
        let run_tiles =
            |tiles| unsafe { Worker::new(self, &tiling, compute, may_stream).run(tiles) };
        cpu::map_ranges(tiling.count(), grain / tiling.tile_len(), run_tiles, bool::bitor)
    }
}

/// How results reach the output.
enum Delivery {
    Direct,
    /// A piece of a line at a time, past the cache.
    Streamed(Buffer),
    /// A tile at a time, to an output that is not contiguous along a line.
    Scattered(Buffer),
}

/// One thread's buffers.
struct Worker<'a, const K: usize> {
    tiling: &'a Tiling<K>,
    compute: &'a Line<'a, K>,
    /// Of each operand's elements, as `compute` takes them.
    sizes: [usize; K],
    /// The step from one element of a line to the next: the size, or 0 for an input that has one
    /// value in each tile, of which a streaming worker stages only a piece.
    steps: [usize; K],
    stages: [Option<StagedInput>; K],
    delivery: Delivery,
}

impl<'a, const K: usize> Worker<'a, K> {
    fn new(job: &Job<K>, tiling: &'a Tiling<K>, compute: &'a Line<K>, may_stream: bool) -> Self {
        let (&Job { computed, dtypes, .. }, len) = (job, tiling.tile_len());
        let in_lines = |k: usize| tiling.lies_in_lines(k, dtypes[k].size());
        let is_output = |k: usize| tiling.origins()[k] == tiling.origins()[OUT];
        let stages = from_fn(|k| {
            let is_awkward = dtypes[k] != computed[k] || is_output(k) || !in_lines(k);
            (k != OUT && is_awkward).then(|| StagedInput::new(dtypes[k], computed[k], len))
        });
        let delivery = if !in_lines(OUT) {
            Delivery::Scattered(Buffer::new(dtypes[OUT], len))
        } else if may_stream && !(1..K).any(is_output) {
            Delivery::Streamed(Buffer::new(DType::U8, PIECE_BYTES + CACHE_LINE))
        } else {
            Delivery::Direct
        };
        let sizes = computed.map(DType::size);
        let streams = matches!(delivery, Delivery::Streamed(_));
        let steps = from_fn(|k| if streams && tiling.is_uniform(k) { 0 } else { sizes[k] });
        Self { tiling, compute, sizes, steps, stages, delivery }
    }

    /// Computes the tiles, and says whether it met a bad element.
    ///
    /// # Safety
    /// The tiling must describe the job's operands, and no other thread may run these tiles.
    unsafe fn run(&mut self, tiles: Range<usize>) -> bool {
        // SAFETY: the caller's contract.
        let run_tile = |index| unsafe { self.run_tile(&self.tiling.tile(index)) };
        let saw_bad = tiles.map(run_tile).fold(false, bool::bitor);
        if let Delivery::Streamed(_) = self.delivery {
            streaming::finish();
        }
        saw_bad
    }

    unsafe fn run_tile(&mut self, tile: &Space<K>) -> bool {
        let (line_len, lines) = self.tiling.lines_of(tile);
        let (mut starts, mut strides) = (tile.origins, lines.strides);
        // For each operand in memory, the step to what will be needed soon after.
        let mut leads = strides
            .map(|stride| Some(if lines.len > 1 { 2 * stride } else { LEAD_BYTES as isize }));
        let steps = self.steps;
        let mut redirect = |k: usize, buffer: &mut Buffer| {
            (starts[k], strides[k]) = (buffer.address(), (line_len * steps[k]) as isize);
            leads[k] = None;
        };
        for (k, stage) in self.stages.iter_mut().enumerate() {
            if let Some(stage) = stage {
                let piece = (steps[k] == 0).then(|| {
                    let len = line_len.min(PIECE_BYTES / self.sizes[k] + CACHE_LINE);
                    Space::new(tile.origins, [Axis { len, strides: [0; K] }])
                });
                // SAFETY: the tile lies within the operand, and only this thread writes it.
                unsafe { stage.load(piece.as_ref().unwrap_or(tile), k) };
                redirect(k, &mut stage.buffer);
            }
        }
        if let Delivery::Scattered(results) = &mut self.delivery {
            redirect(OUT, results);
        }
        // SAFETY: each operand's line is contiguous and of the loop's type, in place or in its
        // buffer. An input that is also the output is read from its buffer.
        let run_line =
            |line| unsafe { self.run_line(step(starts, strides, line), line_len, leads) };
        let saw_bad = (0..lines.len).map(run_line).fold(false, bool::bitor);
        if let Delivery::Scattered(results) = &mut self.delivery {
            // SAFETY: the buffer holds the whole tile, which no other thread writes.
            unsafe { strided::scatter(&results.paired_with(tile, OUT), results.size) };
        }
        saw_bad
    }

    unsafe fn run_line(
        &mut self,
        starts: [usize; K],
        len: usize,
        leads: [Option<isize>; K],
    ) -> bool {
        let Self { compute, sizes, steps, .. } = *self;
        let Delivery::Streamed(results) = &mut self.delivery else {
            return compute(starts, len);
        };
        // The line's ends share cache lines with its neighbours, and get ordinary stores.
        streaming::prefetch(starts[OUT] + len * sizes[OUT], 1);
        let (results, mut done, mut saw_bad) = (results.address(), 0, false);
        let whole_piece = PIECE_BYTES >> sizes.iter().fold(0, |all, size| all | size).ilog2();
        let mut piece =
            whole_piece + ((starts[OUT].wrapping_neg() % CACHE_LINE) >> sizes[OUT].ilog2());
        while done < len {
            piece = piece.min(len - done);
            let at: [usize; K] = from_fn(|k| starts[k] + done * steps[k]);
            for k in 1..K {
                if let Some(lead) = leads[k] {
                    streaming::prefetch(at[k].wrapping_add_signed(lead), piece * sizes[k]);
                }
            }
            let bytes = piece * sizes[OUT];
            saw_bad |= compute(from_fn(|k| if k == OUT { results } else { at[k] }), piece);
            // SAFETY: the piece lies within the lines and fits the buffer, and `run` fences.
            unsafe {
                streaming::copy(cpu::slice_mut(at[OUT], bytes), cpu::slice(results, bytes));
            }
            (done, piece) = (done + piece, whole_piece);
        }
        saw_bad
    }
}
