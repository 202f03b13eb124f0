//! Elements of any dtype as integers that sort as they do, and the extremes of those.

use crate::cast::infinity;
use crate::dtype::DType;
use bytemuck::{Pod, Zeroable};
use twinops_device::{Global, reduce};

/// Maps the bits of an element to a key that sorts as the element does. Negative NaNs come before
/// every number and positive ones after, so one of the extremes is not finite if any element is not.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Order {
    sign: u64,
    /// The bits that a key flips in every element, and in the negative ones.
    flip: u64,
    flip_negative: u64,
}

impl Order {
    #[inline]
    pub fn of(dtype: DType) -> Self {
        let sign = 1 << (8 * dtype.size() - 1);
        let flip = if dtype.is_float() || dtype.is_signed_int() { sign } else { 0 };
        Self { sign, flip, flip_negative: if dtype.is_float() { sign - 1 } else { 0 } }
    }

    #[inline]
    pub fn key(self, bits: u64) -> u64 {
        bits ^ self.flip ^ if bits & self.sign != 0 { self.flip_negative } else { 0 }
    }

    /// [`key`](Self::key), for elements of 32 bits.
    #[inline]
    pub fn narrow_key(self, bits: u32) -> u32 {
        bits ^ self.flip as u32 ^ ((bits as i32 >> 31) as u32 & self.flip_negative as u32)
    }

    /// The key of an element of `dtype`, in which every true `bool` is 1.
    #[inline(always)]
    pub fn key_of(dtype: DType, bits: u64) -> u64 {
        match dtype {
            DType::Bool => bits.min(1),
            _ if dtype.size() == 4 => Self::of(dtype).narrow_key(bits as u32).into(),
            _ => Self::of(dtype).key(bits),
        }
    }

    /// The element that has this key.
    #[inline]
    pub fn bits(self, key: u64) -> u64 {
        self.key(key ^ self.flip) ^ self.flip
    }
}

/// The elements of a dtype whose [keys](Order::key) run from `least` to `greatest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct KeyRange {
    pub least: u64,
    pub greatest: u64,
}

impl KeyRange {
    pub const ALL: Self = Self { least: 0, greatest: u64::MAX };

    /// All elements but the NaNs.
    #[inline]
    pub fn numbers(dtype: DType) -> Self {
        let (order, infinity) = (Order::of(dtype), infinity(dtype));
        match dtype {
            DType::Bool => Self { least: 0, greatest: 1 },
            _ if dtype.is_float() => {
                Self { least: order.key(infinity | order.sign), greatest: order.key(infinity) }
            }
            _ => Self { least: 0, greatest: u64::MAX >> (64 - 8 * dtype.size()) },
        }
    }

    pub fn finite(dtype: DType) -> Self {
        match Self::numbers(dtype) {
            Self { least, greatest } if dtype.is_float() => {
                Self { least: least + 1, greatest: greatest - 1 }
            }
            _ => Self { least: 0, greatest: u64::MAX >> (64 - 8 * dtype.size()) },
        }
    }

    #[inline]
    pub fn contains(self, key: u64) -> bool {
        (key >= self.least) & (key <= self.greatest)
    }
}

/// The least and greatest key. Both fields only grow, from zero, so atomic maxima can merge them.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Extremes {
    pub inverted_min: u64,
    pub max: u64,
}

impl Extremes {
    #[inline]
    pub fn of(min: u64, max: u64) -> Self {
        Self { inverted_min: !min, max }
    }

    #[inline]
    pub fn merge(self, other: Self) -> Self {
        Self {
            inverted_min: self.inverted_min.max(other.inverted_min),
            max: self.max.max(other.max),
        }
    }

    /// Merges every thread's extremes into `out`.
    ///
    /// # Safety
    /// The whole block must call it, with [`reduce::SHARED_BYTES`]. `out` must be initialised.
    #[inline]
    pub unsafe fn publish(self, out: Global<Self>) {
        for (field, value) in [(0u32, self.inverted_min), (1, self.max)] {
            // SAFETY: the caller's contract, and the struct is those two words.
            unsafe {
                if let Some(greatest) = reduce::block(value, u64::max) {
                    out.cast::<u64>().add(field).fetch_max(greatest);
                }
            }
        }
    }

    /// Whether no key has been merged in.
    pub fn is_empty(self) -> bool {
        !self.inverted_min > self.max
    }

    /// The bits of the least and greatest element.
    #[inline]
    pub fn bits(self, dtype: DType) -> [u64; 2] {
        [!self.inverted_min, self.max].map(|key| Order::of(dtype).bits(key))
    }
}
