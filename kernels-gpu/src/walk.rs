//! How the threads of a reduction share its input: as packs where rows are contiguous, and as single
//! elements elsewhere.

use crate::index::{Divisor, Indexer, advance};
use core::array::from_fn;
use twinops_device::{Global, thread};

/// This block's place among the blocks that share some work.
#[derive(Clone, Copy)]
pub struct Share {
    pub block: u32,
    pub blocks: u32,
}

impl Share {
    /// The block does all of the work.
    pub const ALONE: Self = Self { block: 0, blocks: 1 };

    #[inline]
    pub fn of_grid() -> Self {
        Self { block: thread::block_idx_x(), blocks: thread::grid_dim_x() }
    }

    /// Has this thread `load` and `consume` its part of the items `0..count`. Neighbouring threads
    /// take neighbouring items, and `UNROLL` loads are in flight before the first is used. Near the
    /// end the last item is loaded again in place of those past it, and not consumed.
    #[inline]
    pub fn stream<const UNROLL: usize, Item: Copy>(
        self,
        count: u32,
        load: impl Fn(u32) -> Item,
        consume: impl FnMut(Item),
    ) {
        self.stream_groups(count, |indices: [u32; UNROLL]| indices.map(&load), consume);
    }

    #[inline]
    fn stream_groups<const UNROLL: usize, Item: Copy>(
        self,
        count: u32,
        load: impl Fn([u32; UNROLL]) -> [Item; UNROLL],
        mut consume: impl FnMut(Item),
    ) {
        let threads = thread::block_dim_x();
        let tile = threads * UNROLL as u32;
        let mut first = self.block * tile + thread::thread_idx_x();
        while first < count {
            let index = |k: usize| first + k as u32 * threads;
            let items = load(from_fn(|k| index(k).min(count - 1)));
            (0..UNROLL).for_each(|k| {
                if k == 0 || index(k) < count {
                    consume(items[k]);
                }
            });
            first += self.blocks * tile;
        }
    }
}

/// Rows of `K` operands. Each row is `head` single elements, some packs, then the other singles.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Walk<const K: usize> {
    pub origins: [Global<u8>; K],
    pub rows: Indexer<K>,
    /// From one element of a row to the next.
    pub strides: [i32; K],
    pub is_one_row: bool,
    /// Whether the packs of every operand are aligned.
    pub aligned: bool,
    pub head: u32,
    /// The elements in a pack.
    pub pack_len: u32,
    pub packs: u32,
    pub packs_per_row: Divisor,
    pub singles: u32,
    pub singles_per_row: Divisor,
    /// The elements in a row's packs.
    pub packed_len: u32,
}

impl<const K: usize> Walk<K> {
    /// The addresses of item `index`, with `per_row` in a row and `column` placing one within it.
    #[inline]
    fn locate(
        &self,
        index: u32,
        per_row: &Divisor,
        column: impl Fn(u32) -> u32,
    ) -> [Global<u8>; K] {
        let (row, in_row) = if self.is_one_row {
            ([0; K], index)
        } else {
            let (row, in_row) = per_row.div_rem(index);
            (self.rows.offsets(row), in_row)
        };
        let offsets = advance(row, self.strides, column(in_row));
        from_fn(|k| self.origins[k].byte_offset(offsets[k]))
    }

    /// Calls `load` with the addresses of each of these packs, and whether they are aligned.
    #[inline]
    pub fn load_packs<const N: usize, Item>(
        &self,
        indices: [u32; N],
        load: impl Fn([Global<u8>; K], bool) -> Item,
    ) -> [Item; N] {
        if self.is_one_row && self.aligned {
            // The usual case has code of its own, with nothing to step over between the loads.
            let offsets = |index| advance([0; K], self.strides, self.head + index * self.pack_len);
            return indices.map(|index| {
                load(from_fn(|k| self.origins[k].add(offsets(index)[k] as u32)), true)
            });
        }
        indices.map(|index| load(self.pack(index), self.aligned))
    }

    /// [Streams](Share::stream) the packs.
    #[inline]
    pub fn stream_packs<const UNROLL: usize, Item: Copy>(
        &self,
        share: Share,
        load: impl Fn([Global<u8>; K], bool) -> Item,
        consume: impl FnMut(Item),
    ) {
        share.stream_groups::<UNROLL, _>(
            self.packs,
            |indices| self.load_packs(indices, &load),
            consume,
        );
    }

    /// The same, a pack at a time, but the next is in flight while one is consumed. That pays if
    /// consuming takes about as long as loading.
    #[inline]
    pub fn stream_packs_ahead<Item: Copy>(
        &self,
        share: Share,
        load: impl Fn([Global<u8>; K], bool) -> Item,
        mut consume: impl FnMut(Item),
    ) {
        let threads = thread::block_dim_x();
        let mut index = share.block * threads + thread::thread_idx_x();
        if index >= self.packs {
            return;
        }
        let load = |index: u32| self.load_packs([index.min(self.packs - 1)], &load)[0];
        let mut ahead = load(index);
        while index < self.packs {
            index += share.blocks * threads;
            consume(core::mem::replace(&mut ahead, load(index)));
        }
    }

    /// The addresses of pack `index`.
    #[inline]
    fn pack(&self, index: u32) -> [Global<u8>; K] {
        self.locate(index, &self.packs_per_row, |pack| self.head + pack * self.pack_len)
    }

    /// The addresses of single element `index`.
    #[inline]
    pub fn single(&self, index: u32) -> [Global<u8>; K] {
        let column = |single| if single < self.head { single } else { single + self.packed_len };
        self.locate(index, &self.singles_per_row, column)
    }

    /// The number of elements, in packs or not.
    #[inline]
    pub fn elements(&self) -> u32 {
        self.packs * self.pack_len + self.singles
    }

    /// The addresses of element `index`, for a slow path that does not use packs.
    #[inline]
    pub fn element(&self, index: u32) -> [Global<u8>; K] {
        let Some(packed) = index.checked_sub(self.singles) else { return self.single(index) };
        let pack = self.pack(packed >> self.pack_len.trailing_zeros());
        let offsets = advance([0; K], self.strides, packed & (self.pack_len - 1));
        from_fn(|k| pack[k].byte_offset(offsets[k]))
    }
}

/// Visits this thread's share of the `items` of each of the `slices`, both of which are below 2^31.
#[inline]
pub fn for_each_item(slices: u32, items: u32, mut visit: impl FnMut(u32, u32)) {
    let Some(items) = core::num::NonZero::new(items) else { return };
    let (mut slice, mut item) = (thread::index_1d() / items, thread::index_1d() % items);
    while slice < slices {
        visit(slice, item);
        let next = item + thread::num_threads_1d();
        (slice, item) = (slice + next / items, next % items);
    }
}
