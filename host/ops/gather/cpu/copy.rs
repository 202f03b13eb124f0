//! Copying slices whose addresses are known.

use super::GRAIN_BYTES;
use crate::cpu::{CACHE_LINE, map_ranges, prefetch, slice, slice_mut, streaming};
use crate::layout::space::{Space, step};
use crate::{DType, Tensor};
use std::ops::Range;

/// How many cache lines to ask for before they are needed.
const LINES_AHEAD: usize = 32;
const CACHED_BYTES: usize = 1 << 20;
/// Of a shorter run, too much is in cache lines that it shares with its neighbours.
const SHORTEST_STREAMED: usize = 4 * CACHE_LINE;
/// The slices to copy side by side, when each is in several pieces.
pub(super) const TILE: usize = 64;

/// An address, or an offset, in the output and in the data.
pub(super) type Move = [usize; 2];

/// How every slice lies.
pub(super) struct Slice {
    /// Offsets from its start in the output and in the data.
    space: Space<2>,
    dtype: DType,
    traffic: Traffic,
}

#[derive(Clone, Copy, PartialEq)]
enum Traffic {
    /// The data is likely to be in a core's own caches, and is not asked for.
    Cached,
    Fetched,
    /// Fetched, and written past the cache.
    Streamed,
}

impl Slice {
    pub fn new(space: Space<2>, data: &Tensor, out: &Tensor) -> Self {
        let traffic = match data.byte_len() {
            _ if streaming::pays_for(out.byte_len()) => Traffic::Streamed,
            ..=CACHED_BYTES => Traffic::Cached,
            _ => Traffic::Fetched,
        };
        Self { space: space.in_memory_order(), dtype: data.dtype(), traffic }
    }

    pub fn len(&self) -> usize {
        self.space.len()
    }

    /// Whether each element is in a cache line of its own, as in a transposed table.
    pub fn is_scattered(&self) -> bool {
        self.space.inner().strides[1].unsigned_abs() >= CACHE_LINE
    }

    /// The bytes that copying one element fetches.
    pub fn element_cost(&self) -> usize {
        if self.is_scattered() { CACHE_LINE } else { self.dtype.size() }
    }

    /// # Safety
    /// Each move must be the start of such a slice of the data, and of one of the output that
    /// nothing else is using.
    pub unsafe fn copy(&self, moves: &[Move]) {
        // SAFETY: the caller's contract, and the ranges of elements are disjoint.
        let copy = |elements| unsafe {
            match self.dtype {
                DType::Bool => self.copy_part::<true>(moves, elements),
                _ => self.copy_part::<false>(moves, elements),
            }
        };
        map_ranges(self.len(), GRAIN_BYTES / self.element_cost(), copy, |(), ()| ());
    }

    /// Copies the `elements` of each slice. With `BOOL`, any byte but 0 becomes 1.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy), of those elements.
    unsafe fn copy_part<const BOOL: bool>(&self, moves: &[Move], elements: Range<usize>) {
        let (size, inner) = (self.dtype.size(), self.space.inner());
        let contiguous = inner.len == 1 || inner.strides == [size as isize; 2];
        let tile_len = if contiguous && self.space.axes.len() == 1 { usize::MAX } else { TILE };
        for tile in moves.chunks(tile_len) {
            // SAFETY: the caller's contract. The run lies within each slice.
            self.space.for_each_run(elements.clone(), |run, len| unsafe {
                match size {
                    _ if contiguous => copy_contiguous::<BOOL>(tile, run, len * size, self.traffic),
                    1 => self.copy_strided::<1, BOOL>(tile, run, len),
                    2 => self.copy_strided::<2, BOOL>(tile, run, len),
                    4 => self.copy_strided::<4, BOOL>(tile, run, len),
                    _ => self.copy_strided::<8, BOOL>(tile, run, len),
                }
            });
        }
    }

    /// # Safety
    /// As for [`copy`](Self::copy), of a run of `len` elements of `SIZE` bytes at offset `run`.
    unsafe fn copy_strided<const SIZE: usize, const BOOL: bool>(
        &self,
        tile: &[Move],
        run: Move,
        len: usize,
    ) {
        let strides = self.space.inner().strides;
        // SAFETY: the caller's contract.
        let copy =
            |start, at| unsafe { copy_bytes::<BOOL>(offset(start, step(run, strides, at)), SIZE) };
        if self.is_scattered() {
            (0..len).for_each(|at| tile.iter().for_each(|&start| copy(start, at)));
        } else {
            tile.iter().for_each(|&start| (0..len).for_each(|at| copy(start, at)));
        }
    }
}

/// # Safety
/// As for [`copy_bytes`], at offset `run` from each move.
unsafe fn copy_contiguous<const BOOL: bool>(
    moves: &[Move],
    run: Move,
    bytes: usize,
    traffic: Traffic,
) {
    // SAFETY: the caller's contract, and each arm's constant is within its range.
    unsafe {
        match bytes {
            1 => copy_short::<1, BOOL>(moves, run, 1),
            2..4 => copy_short::<2, BOOL>(moves, run, bytes),
            4 => copy_short::<4, BOOL>(moves, run, 4),
            5..8 => copy_short::<4, BOOL>(moves, run, bytes),
            8..16 => copy_short::<8, BOOL>(moves, run, bytes),
            16..32 => copy_short::<16, BOOL>(moves, run, bytes),
            32..=64 => copy_short::<32, BOOL>(moves, run, bytes),
            _ if traffic == Traffic::Cached => {
                moves.iter().for_each(|&start| copy_bytes::<BOOL>(offset(start, run), bytes))
            }
            _ => {
                let lines = (bytes.div_ceil(CACHE_LINE) + 1).min(LINES_AHEAD);
                if BOOL || traffic == Traffic::Fetched || bytes < SHORTEST_STREAMED {
                    return for_each_ahead(moves, run, lines, |start| {
                        copy_bytes::<BOOL>(start, bytes)
                    });
                }
                for_each_ahead(moves, run, lines, |[target, source]| {
                    streaming::copy(slice_mut(target, bytes), slice(source, bytes));
                });
                streaming::finish();
            }
        }
    }
}

/// Two copies of a constant size, which may overlap, are quicker than one of any size.
///
/// # Safety
/// As for [`copy_contiguous`], and `bytes` must be from `HALF` to twice that.
#[inline(always)]
unsafe fn copy_short<const HALF: usize, const BOOL: bool>(moves: &[Move], run: Move, bytes: usize) {
    // SAFETY: the caller's contract.
    for_each_ahead(moves, run, 1, |start| unsafe {
        copy_bytes::<BOOL>(start, HALF);
        if bytes > HALF {
            copy_bytes::<BOOL>(offset(start, [bytes - HALF; 2]), HALF);
        }
    });
}

/// Visits offset `run` from each move, having asked for its first `lines` of the data in good time.
#[inline(always)]
fn for_each_ahead(moves: &[Move], run: Move, lines: usize, visit: impl Fn(Move)) {
    let later = moves.get(LINES_AHEAD / lines..).unwrap_or_default();
    for (&start, &coming) in moves.iter().zip(later) {
        let [_, source] = offset(coming, run);
        (0..lines).for_each(|line| prefetch(source + line * CACHE_LINE));
        visit(offset(start, run));
    }
    moves[later.len()..].iter().for_each(|&start| visit(offset(start, run)));
}

#[inline(always)]
fn offset([target, source]: Move, [to, from]: Move) -> Move {
    [target.wrapping_add(to), source.wrapping_add(from)]
}

/// # Safety
/// The bytes must be in the data, and in a part of the output that nothing else is using.
#[inline(always)]
unsafe fn copy_bytes<const BOOL: bool>([target, source]: Move, len: usize) {
    // SAFETY: the caller's contract. The output is borrowed exclusively, so it is not the data.
    let (target, source) = unsafe { (slice_mut::<u8>(target, len), slice(source, len)) };
    if BOOL {
        target.iter_mut().zip(source).for_each(|(target, &source)| *target = u8::from(source != 0));
    } else {
        target.copy_from_slice(source);
    }
}
