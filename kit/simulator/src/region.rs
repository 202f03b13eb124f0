//! A run of simulated memory that knows which of its bytes have been written.

use crate::footprint::Footprint;
use crate::pieces::pieces;
use crate::race::Pages;
use bytemuck::allocation::try_zeroed_vec;
use std::ops::Range;

const WORD_BITS: usize = u64::BITS as usize;

/// One allocation, or a block's shared memory.
#[derive(Default)]
pub struct Region {
    bytes: Vec<u8>,
    /// How many of `bytes` are in bounds.
    len: usize,
    /// A bit for each byte.
    written: Vec<u64>,
    pub pages: Pages,
    pub footprint: Footprint,
}

impl Region {
    pub fn new(capacity: usize) -> Option<Self> {
        let bytes = try_zeroed_vec(capacity).ok()?;
        let written = try_zeroed_vec(capacity.div_ceil(WORD_BITS)).ok()?;
        Some(Self { bytes, len: capacity, written, ..Self::default() })
    }

    pub fn capacity(&self) -> usize {
        self.bytes.len()
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Leaves `len` bytes in bounds, all never written.
    pub fn reset(&mut self, len: usize) {
        assert!(len <= self.capacity(), "{len} bytes do not fit in {}", self.capacity());
        self.len = len;
        self.written[..len.div_ceil(WORD_BITS)].fill(0);
    }

    /// The range of `bytes` from `offset`, if it is in bounds.
    #[inline]
    pub fn range(&self, offset: i64, bytes: usize) -> Option<Range<usize>> {
        let start = usize::try_from(offset).ok()?;
        let end = start.checked_add(bytes)?;
        (end <= self.len).then_some(start..end)
    }

    pub fn bytes(&self, range: Range<usize>) -> &[u8] {
        &self.bytes[range]
    }

    #[inline]
    pub fn bytes_mut(&mut self, range: Range<usize>) -> &mut [u8] {
        &mut self.bytes[range]
    }

    #[inline]
    pub fn first_unwritten(&self, range: Range<usize>) -> Option<usize> {
        words(range).find_map(|(word, mask)| {
            let missing = mask & !self.written[word];
            (missing != 0).then(|| word * WORD_BITS + missing.trailing_zeros() as usize)
        })
    }

    #[inline]
    pub fn mark_written(&mut self, range: Range<usize>) {
        for (word, mask) in words(range) {
            self.written[word] |= mask;
        }
    }
}

/// The words of a bit set that hold the bits of `range`, each with the mask of those bits.
#[inline]
fn words(range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    pieces::<WORD_BITS>(range)
        .map(|(word, bits)| (word, u64::MAX >> (WORD_BITS - bits.len()) << bits.start))
}
