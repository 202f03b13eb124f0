//! Binary codes of any length and layout, and the distance between two.

pub mod tensor_tile;
pub mod tile;

use crate::pack::Pack;
use core::array::from_fn;
use twinops_device::{Global, opaque};

/// Codes are compared this many words at a time, padded with zeros.
pub const CHUNK_WORDS: u32 = 8;
pub const CHUNK_BYTES: u32 = 4 * CHUNK_WORDS;

/// The major compute capabilities that have one-bit tensor cores. Later cards emulate them.
pub const TENSOR_CARDS: core::ops::RangeInclusive<u32> = 8..=9;

/// A matrix with a code in each row. Strides are in bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Codes {
    pub first: Global<u8>,
    pub count: u64,
    pub row_stride: i64,
    pub element_stride: i64,
    pub bytes: u32,
    /// An element has `2^size_bits` bytes.
    pub size_bits: u32,
    /// Whether every row is contiguous and starts at a multiple of 16 bytes.
    pub aligned: bool,
}

impl Codes {
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        self.element_stride == 1 << self.size_bits
    }

    #[inline]
    pub fn chunks(&self) -> u32 {
        self.bytes.div_ceil(CHUNK_BYTES)
    }

    #[inline]
    pub fn row(&self, row: u64) -> Global<u8> {
        self.first.byte_offset(row as i64 * self.row_stride)
    }

    /// A row past the end is the last one again.
    #[inline]
    pub fn row_or_last(&self, row: u32) -> Global<u8> {
        self.row(u64::from(row).min(self.count - 1))
    }

    /// The four bytes of a row from `start` on.
    ///
    /// # Safety
    /// `row` must be one of the codes', which must be on the device.
    #[inline]
    pub unsafe fn word(&self, row: Global<u8>, start: u32) -> u32 {
        // SAFETY: the caller's contract, and only bytes within the row are read.
        unsafe {
            if self.is_contiguous() && start + 4 <= self.bytes {
                return row.add(start).load_unaligned::<1>()[0];
            }
            (start..self.bytes.min(start + opaque(4))).fold(0, |word, byte| {
                let element =
                    row.byte_offset((byte >> self.size_bits) as i64 * self.element_stride);
                let value = element.add(byte & ((1 << self.size_bits) - 1)).load();
                word | (value as u32) << (8 * (byte - start))
            })
        }
    }

    /// # Safety
    /// The row must exist, on the device.
    #[inline]
    pub unsafe fn set_bits(&self, row: u64) -> u32 {
        let (mut start, mut count) = (0, 0);
        while start < self.bytes {
            // SAFETY: the caller's contract.
            count += unsafe { self.word(self.row(row), start) }.count_ones();
            start += opaque(4);
        }
        count
    }

    /// # Safety
    /// As for [`word`](Self::word), and `start` must be a multiple of a chunk.
    #[inline]
    pub unsafe fn chunk(&self, row: Global<u8>, start: u32) -> Pack {
        // SAFETY: the caller's contract, and only bytes within the row are read.
        unsafe {
            if self.aligned && start + CHUNK_BYTES <= self.bytes {
                return Pack::load(row.add(start), CHUNK_BYTES as usize, true);
            }
            Pack(from_fn(|word| self.word(row, start + 4 * word as u32)))
        }
    }
}

/// The bits of a unit's word `word` that lie past its first `bytes`.
#[inline]
pub fn mask_past(bytes: u32, word: u32) -> u32 {
    u32::MAX.unbounded_shl(8 * bytes.saturating_sub(4 * word))
}

/// The number of bits that differ.
#[inline]
pub fn distance(x: Pack, y: Pack) -> u32 {
    (0..x.0.len()).map(|word| (x.0[word] ^ y.0[word]).count_ones()).sum()
}
