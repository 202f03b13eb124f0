//! Neighbouring elements, held in registers as they lie in memory.

use crate::unstable::dtype::DType;
use crate::{Global, form, opaque};
use core::array::from_fn;

/// The widest load or store.
pub const VECTOR_BYTES: usize = 16;

/// Up to 32 bytes. Sizes and indices should be constants, so that unused words cost nothing.
#[derive(Clone, Copy, Default)]
pub struct Pack(pub [u32; 8]);

impl Pack {
    #[inline]
    pub fn of_words<const N: usize>(words: [u32; N]) -> Self {
        Self(from_fn(|i| if i < N { words[i] } else { 0 }))
    }

    /// A pack that starts with these bits.
    #[inline]
    pub fn of_bits(bits: u64) -> Self {
        Self::of_words([bits as u32, (bits >> 32) as u32])
    }

    /// `count` elements of `size` bytes, each given zero-extended.
    #[inline]
    pub fn of_elements(count: usize, size: usize, mut element: impl FnMut(usize) -> u64) -> Self {
        let mut words = [0; 8];
        for i in 0..count {
            let (bits, at) = (element(i), i * size);
            words[at / 4] |= (bits as u32) << (at % 4 * 8);
            if size == 8 {
                words[at / 4 + 1] = (bits >> 32) as u32;
            }
        }
        Self(words)
    }

    /// The first `bytes`, for use in one arm of a choice. Otherwise LLVM unpacks and converts for
    /// every arm before choosing, and runs out of registers.
    #[inline]
    pub fn pinned(self, bytes: usize) -> Self {
        Self(from_fn(|word| if 4 * word < bytes { opaque(self.0[word]) } else { 0 }))
    }

    /// Element `index`, zero-extended.
    #[inline]
    pub fn element(&self, index: usize, size: usize) -> u64 {
        let at = index * size;
        match size {
            8 => self.0[at / 4] as u64 | (self.0[at / 4 + 1] as u64) << 32,
            _ => (self.0[at / 4] >> (at % 4 * 8) & u32::MAX >> (32 - 8 * size)) as u64,
        }
    }

    /// Loads 1, 2, 4, 8, 16 or 32 bytes.
    ///
    /// # Safety
    /// The bytes must be readable. If `aligned`, or they are fewer than 4, `from` must be a multiple
    /// of their number or of [`VECTOR_BYTES`].
    #[inline]
    #[track_caller]
    pub unsafe fn load(from: Global<u8>, bytes: usize, aligned: bool) -> Self {
        // SAFETY: the caller's contract.
        unsafe {
            match (bytes, aligned) {
                (1 | 2, _) | (4 | 8, true) => Self::of_bits(from.load_sized(bytes as u32)),
                (16, true) => Self::of_words::<4>(from.cast().load()),
                (_, true) => {
                    let from = from.cast::<[u32; 4]>();
                    Self(bytemuck::cast([from.load(), from.add(1u32).load()]))
                }
                (4, false) => Self::of_words(from.load_unaligned::<1>()),
                (8, false) => Self::of_words(from.load_unaligned::<2>()),
                (16, false) => Self::of_words(from.load_unaligned::<4>()),
                (_, false) => Self(from.load_unaligned()),
            }
        }
    }

    /// As [`load`](Self::load), but vectors are the first to leave the caches.
    ///
    /// # Safety
    /// As for `load`.
    #[inline]
    #[track_caller]
    pub unsafe fn load_once(from: Global<u8>, bytes: usize, aligned: bool) -> Self {
        let first = from.address();
        // SAFETY: the caller's contract.
        unsafe {
            match (bytes, aligned) {
                (16, true) => Self::of_words(form::load_once(first)),
                (32, true) => {
                    Self(bytemuck::cast([form::load_once(first), form::load_once(first + 16)]))
                }
                _ => Self::load(from, bytes, aligned),
            }
        }
    }

    /// Stores the first 1, 2, 4, 8, 16 or 32 bytes.
    ///
    /// # Safety
    /// The bytes must be writable, and `to` a multiple of their number or of [`VECTOR_BYTES`].
    #[inline]
    #[track_caller]
    pub unsafe fn store(self, to: Global<u8>, bytes: usize) {
        let [low, high]: [[u32; 4]; 2] = bytemuck::cast(self.0);
        // SAFETY: the caller's contract.
        unsafe {
            if bytes < VECTOR_BYTES {
                return to.store_sized(bytes as u32, self.element(0, 8));
            }
            to.cast().store(low);
            if bytes > VECTOR_BYTES {
                to.cast().add(1u32).store(high);
            }
        }
    }
}

/// Calls `body` with `size` (1, 2, 4 or 8, and at most the constant `largest`) as a constant.
#[inline]
pub fn with_constant_size<R>(size: u32, largest: usize, body: impl FnOnce(usize) -> R) -> R {
    match size {
        8 if largest >= 8 => body(8),
        4 if largest >= 4 => body(4),
        2 if largest >= 2 => body(2),
        _ => body(1),
    }
}

/// Calls `body` with `dtype` as a constant, so that a loop in it does not branch on the dtype.
#[inline]
pub fn with_constant_dtype<R>(dtype: DType, body: impl FnOnce(DType) -> R) -> R {
    use DType::*;
    match dtype {
        Bool => body(Bool),
        I8 => body(I8),
        I16 => body(I16),
        I32 => body(I32),
        I64 => body(I64),
        U8 => body(U8),
        U16 => body(U16),
        U32 => body(U32),
        U64 => body(U64),
        F16 => body(F16),
        BF16 => body(BF16),
        F32 => body(F32),
        F64 => body(F64),
    }
}
