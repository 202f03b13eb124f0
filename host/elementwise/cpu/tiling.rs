//! The cut of a job into tiles, and of a tile into the lines that a function's loop takes.

use crate::layout::space::{Axis, Space, step};
use arrayvec::ArrayVec;
use twinops_kernels::index::MAX_RANK;

/// An operand's part of an ordinary tile. It fits the first-level cache with room to spare.
const TILE_BYTES: usize = 16 << 10;
/// A tile with a transposed input, which fits the second-level cache: the bytes of a line, and of
/// the input's runs across the lines. Lines a power of two long would crowd a few cache sets.
const CROSSED_LINE_BYTES: usize = 17 * 64;
const CROSSED_RUN_BYTES: usize = 8 * 64;
/// Shorter lines cost more in calls than they save in staging.
const MIN_LINE_LEN: usize = 32;

pub(super) struct Tiling<const K: usize> {
    space: Space<K>,
    /// A whole tile's length on each axis.
    extents: ArrayVec<usize, MAX_RANK>,
    /// Whether a tile is a stack of lines along axis 0. If not, it is all one line.
    stacked: bool,
}

impl<const K: usize> Tiling<K> {
    /// Tiles of at most `max_len` elements of `size` bytes. The space is in the output's order, and
    /// not empty.
    pub fn new(mut space: Space<K>, size: usize, max_len: usize) -> Self {
        let (mut room, mut width, mut stacked) = (TILE_BYTES / size, usize::MAX, false);
        if let Some(across) = (1..K).find_map(|k| crossing_axis(&space, k)) {
            space.axes[1..=across].rotate_right(1);
            if space.inner().len >= MIN_LINE_LEN {
                let height = space.axes[1].len.min(CROSSED_RUN_BYTES / size);
                width = (CROSSED_LINE_BYTES / size).max(room / height).min(space.inner().len);
                (room, stacked) = (width * height, true);
            }
        }
        room = room.min(max_len);
        let extents = space.axes.iter().map(|axis| {
            let extent = axis.len.min(room).min(std::mem::replace(&mut width, usize::MAX));
            room /= extent;
            extent
        });
        Self { extents: extents.collect(), space, stacked }
    }

    pub fn origins(&self) -> [usize; K] {
        self.space.origins
    }

    pub fn count(&self) -> usize {
        self.space
            .axes
            .iter()
            .zip(&self.extents)
            .map(|(axis, &extent)| axis.len.div_ceil(extent))
            .product()
    }

    /// The elements of a whole tile. Those at an edge have fewer.
    pub fn tile_len(&self) -> usize {
        self.extents.iter().product()
    }

    pub fn tile(&self, mut index: usize) -> Space<K> {
        let mut tile = self.space.clone();
        for (axis, &extent) in tile.axes.iter_mut().zip(&self.extents) {
            let count = axis.len.div_ceil(extent);
            let start = index % count * extent;
            index /= count;
            tile.origins = step(tile.origins, axis.strides, start);
            axis.len = extent.min(axis.len - start);
        }
        tile
    }

    /// The length of a tile's lines, and the axis from one line to the next.
    pub fn lines_of(&self, tile: &Space<K>) -> (usize, Axis<K>) {
        if self.stacked {
            (tile.axes[0].len, tile.axes[1])
        } else {
            (tile.len(), Axis { len: 1, strides: [0; K] })
        }
    }

    /// Whether operand `k` has one value throughout each tile.
    pub fn is_uniform(&self, k: usize) -> bool {
        self.space
            .axes
            .iter()
            .zip(&self.extents)
            .all(|(axis, &extent)| extent == 1 || axis.strides[k] == 0)
    }

    /// Whether operand `k`, with elements of `size` bytes, is contiguous along every line.
    pub fn lies_in_lines(&self, k: usize, size: usize) -> bool {
        let line_rank = if self.stacked { 1 } else { MAX_RANK };
        let mut packed = size;
        self.space.axes.iter().zip(&self.extents).take(line_rank).all(|(axis, &extent)| {
            let follows = extent == 1 || axis.strides[k] == packed as isize;
            packed *= extent;
            follows
        })
    }
}

/// The axis along which input `k` is densest, if that is not the output's inner axis.
fn crossing_axis<const K: usize>(space: &Space<K>, k: usize) -> Option<usize> {
    let stride = |axis: usize| space.axes[axis].strides[k].unsigned_abs();
    let denser = (1..space.axes.len()).filter(|&axis| (1..stride(0)).contains(&stride(axis)));
    denser.min_by_key(|&axis| stride(axis))
}
