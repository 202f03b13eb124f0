//! The broadcasting twin.
//!
//! The output is cut into tiles that fit the cache. An operand that is not contiguous within a
//! tile, or not of the promoted type, is staged through a buffer, so that each formula needs only
//! one loop, over plain slices. A buffer that already holds the right elements, as for a bias or a
//! plain number, is not filled again.

mod buffer;
#[cfg(target_arch = "x86_64")]
mod f16c;
mod loops;
mod strided;
mod tiling;

use super::{Request, Source};
use crate::cpu::{CACHE_LINE, streaming};
use crate::space::{Axis, Space, step};
use crate::{DType, Result, cpu};
use buffer::{Buffer, Stage};
use loops::Loop;
use std::array::from_fn;
use std::ops::{BitOr, Range};
use tiling::Tiling;
use twinops_kernels::broadcast::formula::{Cost, Formula};

/// The operands' numbers in a [`Space`].
const OUT: usize = 0;
const X: usize = 1;
const Y: usize = 2;

/// How much of a line is computed before it is streamed out, and how far ahead its inputs are
/// fetched. With pieces this small, reads and writes are in flight together.
const PIECE_BYTES: usize = 1024;
const LEAD_BYTES: isize = 2048;

/// The fewest elements that are worth handing to another thread.
fn grain(cost: Cost, element_size: usize) -> usize {
    match cost {
        Cost::Cheap => (256 << 10) / element_size,
        Cost::Costly => 4096,
        Cost::Gamma => 512,
    }
}

pub(super) fn run(request: &Request) -> Result<()> {
    let Request { formula, dtype, sources: [x, y], out, .. } = request;
    let mut space = request.elements();
    for (k, input) in [(X, x), (Y, y)] {
        if let Source::Constant(bits) = input {
            // Elements are little-endian, so the word starts with the one in its low bytes.
            space.origins[k] = std::ptr::from_ref(bits).expose_provenance();
        }
    }
    let source = |input: &Source| input.tensor().map_or(*dtype, |tensor| tensor.dtype());
    let dtypes = [out.dtype(), source(x), source(y)];
    let grain = grain(formula.cost(*dtype), dtype.size());
    let tiling = Tiling::new(space, dtype.size(), grain);

    let run_tiles = |tiles| {
        // SAFETY: the tiling covers the request's tensors and constants, which are borrowed, and
        // the ranges of tiles are disjoint.
        unsafe { Worker::new(request, &tiling, dtypes).run(tiles) }
    };
    let saw_negative =
        cpu::map_ranges(tiling.count(), grain / tiling.tile_len(), run_tiles, bool::bitor);
    // SAFETY: the exponents are on the CPU and borrowed.
    let error = saw_negative.then(|| unsafe { request.exponents()?.first_error_on_cpu() });
    error.flatten().map_or(Ok(()), Err)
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
struct Worker<'a> {
    tiling: &'a Tiling,
    formula: Formula,
    compute: Loop,
    /// Of each operand's elements, as `compute` takes them.
    sizes: [usize; 3],
    /// The step from one element of a line to the next: the size, or 0 for an input that has one
    /// value in each tile, of which a streaming worker stages only a piece.
    steps: [usize; 3],
    stages: [Option<Stage>; 2],
    delivery: Delivery,
}

impl<'a> Worker<'a> {
    fn new(request: &Request, tiling: &'a Tiling, dtypes: [DType; 3]) -> Self {
        let (formula, dtype, len) = (request.formula, request.dtype, tiling.tile_len());
        let in_lines = |k: usize| tiling.lies_in_lines(k, dtypes[k].size());
        let is_output = |k: usize| tiling.origins()[k] == tiling.origins()[OUT];
        let stages = [X, Y].map(|k| {
            let is_awkward = dtypes[k] != dtype || is_output(k) || !in_lines(k);
            is_awkward.then(|| Stage::new(dtypes[k], dtype, len))
        });
        let delivery = if !in_lines(OUT) {
            Delivery::Scattered(Buffer::new(dtypes[OUT], len))
        } else if streaming::pays_for(request.out.len() * dtype.size())
            && !is_output(X)
            && !is_output(Y)
        {
            Delivery::Streamed(Buffer::new(DType::U8, PIECE_BYTES + CACHE_LINE))
        } else {
            Delivery::Direct
        };
        let sizes = [dtypes[OUT].size(), dtype.size(), dtype.size()];
        let streams = matches!(delivery, Delivery::Streamed(_));
        let steps = from_fn(|k| if streams && tiling.is_uniform(k) { 0 } else { sizes[k] });
        Self {
            tiling,
            formula,
            compute: loops::formula_loop(dtype),
            sizes,
            steps,
            stages,
            delivery,
        }
    }

    /// Computes the tiles, and says whether it met a negative integer exponent.
    ///
    /// # Safety
    /// The tiling must describe the request's operands, and no other thread may run these tiles.
    unsafe fn run(&mut self, tiles: Range<usize>) -> bool {
        // SAFETY: the caller's contract.
        let run_tile = |index| unsafe { self.run_tile(&self.tiling.tile(index)) };
        let saw_negative = tiles.map(run_tile).fold(false, bool::bitor);
        if let Delivery::Streamed(_) = self.delivery {
            streaming::finish();
        }
        saw_negative
    }

    unsafe fn run_tile(&mut self, tile: &Space<3>) -> bool {
        let (line_len, lines) = self.tiling.lines_of(tile);
        let (mut starts, mut strides) = (tile.origins, lines.strides);
        // For each operand in memory, the step to what will be needed soon after.
        let mut leads =
            strides.map(|stride| Some(if lines.len > 1 { 2 * stride } else { LEAD_BYTES }));
        let steps = self.steps;
        let mut redirect = |k: usize, buffer: &mut Buffer| {
            (starts[k], strides[k]) = (buffer.address(), (line_len * steps[k]) as isize);
            leads[k] = None;
        };
        for (k, stage) in [X, Y].into_iter().zip(&mut self.stages) {
            if let Some(stage) = stage {
                let piece = (steps[k] == 0).then(|| {
                    let len = line_len.min(PIECE_BYTES / self.sizes[k] + CACHE_LINE);
                    Space::new(tile.origins, [Axis { len, strides: [0; 3] }])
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
        let saw_negative = (0..lines.len).map(run_line).fold(false, bool::bitor);
        if let Delivery::Scattered(results) = &mut self.delivery {
            // SAFETY: the buffer holds the whole tile, which no other thread writes.
            unsafe { strided::scatter(&results.paired_with(tile, OUT), results.size) };
        }
        saw_negative
    }

    unsafe fn run_line(
        &mut self,
        starts: [usize; 3],
        len: usize,
        leads: [Option<isize>; 3],
    ) -> bool {
        let Self { formula, compute, sizes, steps, .. } = *self;
        let Delivery::Streamed(results) = &mut self.delivery else {
            // SAFETY: the caller passes lines that suit the loop.
            return unsafe { compute(formula, starts, len) };
        };
        // The line's ends share cache lines with its neighbours, and get ordinary stores.
        streaming::prefetch(starts[OUT] + len * sizes[OUT], 1);
        let (results, mut done, mut saw_negative) = (results.address(), 0, false);
        let whole_piece = PIECE_BYTES >> sizes[X].ilog2();
        let mut piece =
            whole_piece + ((starts[OUT].wrapping_neg() % CACHE_LINE) >> sizes[OUT].ilog2());
        while done < len {
            piece = piece.min(len - done);
            let at: [usize; 3] = from_fn(|k| starts[k] + done * steps[k]);
            for k in [X, Y] {
                if let Some(lead) = leads[k] {
                    streaming::prefetch(at[k].wrapping_add_signed(lead), piece * sizes[k]);
                }
            }
            let bytes = piece * sizes[OUT];
            // SAFETY: the piece lies within the lines and fits the buffer, and `run` fences.
            unsafe {
                saw_negative |= compute(formula, [results, at[X], at[Y]], piece);
                streaming::copy(cpu::slice_mut(at[OUT], bytes), cpu::slice(results, bytes));
            }
            (done, piece) = (done + piece, whole_piece);
        }
        saw_negative
    }
}
