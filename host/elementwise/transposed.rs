//! The order in which a GPU visits elements if a source is transposed against the output.

use super::OUT;
use crate::layout::indexing::{vector_alignment, widest_unit};
use crate::layout::space::{Axis, Space};
use twinops_kernels::elementwise::{GENERAL_PACK_LEN, TURNED_PACKS, Variant};
use twinops_kernels::index::MAX_RANK;

/// The elements across a tile, along the output's rows. A block covers as many rows as it can.
const TILE_WIDTH: usize = 32;
/// With fewer rows than this to turn, the caches make tiles needless.
const FEWEST_TILE_ROWS: usize = 8;
/// The neighbouring rows that a thread takes, a few at a time, if it can load those at once.
const TURNED_STACK: usize = 4 * TURNED_PACKS;
/// The rows in a band, which are one pack of a transposed source.
const BAND_ROWS: usize = GENERAL_PACK_LEN;

pub(super) struct Transposed<'a, const K: usize> {
    piece: &'a Space<K>,
    /// The axis along which the source's elements are nearest.
    down: usize,
}

impl<'a, const K: usize> Transposed<'a, K> {
    /// `None` unless a source is transposed, and reordering pays. `piece` is in the output's order.
    pub fn of(piece: &'a Space<K>) -> Option<Self> {
        let reach = |axis: usize, k: usize| piece.axes[axis].strides[k].unsigned_abs();
        let nearest = |k| {
            (0..piece.axes.len())
                .filter(|&axis| reach(axis, k) > 0)
                .min_by_key(|&axis| reach(axis, k))
        };
        let down = (1..K)
            .filter(|&k| reach(0, k) > 0)
            .find_map(|k| nearest(k).filter(|&axis| axis > 0))?;
        let pays = piece.axes[down].len >= FEWEST_TILE_ROWS && piece.axes.len() + 3 <= MAX_RANK;
        pays.then_some(Self { piece, down })
    }

    /// The elements reordered for blocks of the `general` kernel, and then the strips that are left over.
    pub fn parts<Args>(
        &self,
        general: &Variant<Args>,
        threads: usize,
        out_size: usize,
    ) -> Vec<Space<K>> {
        let piece = self.piece;
        let row_starts = piece.axes[1..].iter().map(|axis| axis.strides[OUT] as usize);
        let takes_vectors = widest_unit(row_starts.chain([piece.origins[OUT]]))
            >= vector_alignment(general.pack_len * out_size);
        if piece.inner().len > TILE_WIDTH && !takes_vectors {
            self.bands()
        } else {
            self.tiles(general, threads)
        }
    }

    /// Packs run down the source's columns, in bands of a few whole rows. Neighbouring threads then
    /// write neighbouring elements.
    fn bands(&self) -> Vec<Space<K>> {
        let &Self { piece, down } = self;
        let rows = piece.axes[down].len;
        let axes = [self.cut(down, BAND_ROWS, 1), piece.inner()].into_iter().chain(self.others());
        let bands =
            Space::new(piece.origins, axes.chain([self.cut(down, rows / BAND_ROWS, BAND_ROWS)]));
        vec![bands, piece.narrow(down, rows / BAND_ROWS * BAND_ROWS..rows)]
    }

    /// A block covers a tile, whose sectors it uses whole in both the source and the output. The L1 cache
    /// does the turning, helped for narrow elements by loads of several rows at once.
    fn tiles<Args>(&self, general: &Variant<Args>, threads: usize) -> Vec<Space<K>> {
        let &Self { piece, down } = self;
        let (columns, rows) = (piece.inner().len, piece.axes[down].len);
        let width = TILE_WIDTH.min(columns);
        let turns = general.packs == TURNED_PACKS && width == TILE_WIDTH;
        let turned = TURNED_STACK.min(1 << rows.ilog2());
        let height = (threads * general.pack_len / TILE_WIDTH)
            .min(1 << (if turns { rows / turned } else { rows }).ilog2());
        // A thread's packs go to neighbouring rows if it can load those at once. Otherwise they go
        // to tiles one below the other, for longer runs in the source.
        let stack = match general.packs {
            _ if turns => turned,
            packs if rows >= height * packs => packs,
            _ => 1,
        };
        let (thread_step, pack_step) = if turns { (stack, 1) } else { (1, height) };
        let (tiled_columns, tiled_rows) =
            (columns / width * width, rows / (height * stack) * height * stack);

        let within = [self.cut(0, width, 1), self.cut(down, height, thread_step)];
        let between = [
            self.cut(0, columns / width, width),
            self.cut(down, rows / (height * stack), height * stack),
        ];
        let axes = within
            .into_iter()
            .chain(between)
            .chain(self.others())
            .chain([self.cut(down, stack, pack_step)]);
        vec![
            Space::new(piece.origins, axes),
            piece.narrow(0, tiled_columns..columns),
            piece.narrow(0, 0..tiled_columns).narrow(down, tiled_rows..rows),
        ]
    }

    /// `len` indices of an axis, `step` apart.
    fn cut(&self, axis: usize, len: usize, step: usize) -> Axis<K> {
        Axis { len, strides: self.piece.axes[axis].strides.map(|stride| stride * step as isize) }
    }

    /// The axes that are neither rows nor columns.
    fn others(&self) -> impl Iterator<Item = Axis<K>> {
        let axes = &self.piece.axes;
        (1..axes.len()).filter(|&axis| axis != self.down).map(|axis| axes[axis])
    }
}
