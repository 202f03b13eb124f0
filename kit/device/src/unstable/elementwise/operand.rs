//! How a thread of an element-wise kernel reads its operands and writes its results.

use super::GENERAL_PACK_LEN;
use crate::Global;
use crate::unstable::dtype::DType;
use crate::unstable::number::{Number, promotes_to};
use crate::unstable::pack::{Pack, with_constant_dtype, with_constant_size};
use core::array::from_fn;

/// Where an operand has the elements of one pack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Access {
    /// Side by side, and aligned.
    Vector,
    /// Side by side. Not for the output.
    Unaligned,
    /// At one address. Not for the output.
    Splat,
    /// Nowhere: the operand's "address" is the bits of its one value. Not for the output.
    Constant,
    /// At one address up to the end of the innermost axis, and then at a second, as in a column that
    /// is broadcast over odd rows. Only for inputs, in packs of over [`GENERAL_PACK_LEN`].
    Straddling,
    /// Each at an offset of its own.
    Scattered,
    /// Scattered, but a thread's packs lie side by side, as in a transposed source. Only for inputs
    /// of 1 or 2 bytes, in kernels with [`TURNED_PACKS`].
    Turned,
    /// The same, and each element's place in the first pack is aligned for them all.
    TurnedAligned,
}

/// The packs of a thread that can load one element of each at once.
pub const TURNED_PACKS: usize = 4;

impl Access {
    #[inline]
    pub fn is_scattered(self) -> bool {
        self as u32 >= Self::Scattered as u32
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Operand {
    pub origin: Global<u8>,
    pub access: Access,
    pub dtype: DType,
    pub size: u32,
    /// The bytes from one of a thread's packs to the next.
    pub step: i32,
}

/// A thread's `PACKS` packs of `PACK_LEN` elements in one operand.
#[derive(Clone, Copy)]
pub struct Place<const PACK_LEN: usize, const PACKS: usize> {
    /// Whether the elements are to be reached one by one, whatever the operand's access.
    pub scattered: bool,
    /// The offset of each element of the thread's first pack. Only scattered access uses them all.
    /// For straddling access, the second is that of the pack's last element.
    pub offsets: [i32; PACK_LEN],
    /// For straddling access, the elements that are at the first address.
    pub split: u32,
    /// The steps from there to the first of these packs.
    pub steps: u32,
    /// How many elements there are from each pack's first on. Unless access is scattered, that is 0
    /// or at least `PACK_LEN`.
    pub left: [u32; PACKS],
}

impl Operand {
    #[inline]
    fn address(&self, offset: i32, steps: u32) -> Global<u8> {
        // The first sum is the same for a whole warp.
        self.origin.byte_offset(self.step.wrapping_mul(steps as i32)).byte_offset(offset)
    }

    /// Starts the loads, and leaves their use to [`convert`](Self::convert) so that they overlap.
    /// Missing elements are zeros.
    ///
    /// # Safety
    /// The place must be within the operand, whose elements are no larger than `T`.
    #[inline]
    pub unsafe fn load<T, const PACK_LEN: usize, const PACKS: usize>(
        &self,
        Place { scattered, offsets, steps, left, .. }: Place<PACK_LEN, PACKS>,
    ) -> [Pack; PACKS] {
        // SAFETY: the caller's contract.
        with_constant_size(self.size, size_of::<T>(), |size| unsafe {
            let load = |pack: usize, nth: usize, bytes, aligned| match left[pack] > nth as u32 {
                true => Pack::load(self.address(offsets[nth], steps + pack as u32), bytes, aligned),
                false => Pack::default(),
            };
            let can_turn = PACKS == TURNED_PACKS && size <= 2 && size == size_of::<T>();
            let turned = |aligned| {
                let runs: [Pack; PACK_LEN] = from_fn(|nth| {
                    Pack::load(self.address(offsets[nth], steps), PACKS * size, aligned)
                });
                from_fn(|pack| {
                    Pack::of_elements(PACK_LEN, size, |nth| runs[nth].element(pack, size))
                })
            };
            let is_whole = left[PACKS - 1] >= PACK_LEN as u32;
            match self.access {
                Access::Turned if can_turn && is_whole => turned(false),
                Access::TurnedAligned if can_turn && is_whole => turned(true),
                _ if scattered => from_fn(|pack| {
                    Pack::of_elements(PACK_LEN, size, |nth| {
                        load(pack, nth, size, true).element(0, size)
                    })
                }),
                Access::Straddling if PACK_LEN > GENERAL_PACK_LEN => from_fn(|pack| {
                    Pack::of_elements(2, size, |nth| load(pack, nth, size, true).element(0, size))
                }),
                Access::Splat => from_fn(|pack| load(pack, 0, size, true)),
                Access::Unaligned => from_fn(|pack| load(pack, 0, PACK_LEN * size, false)),
                Access::Constant => [Pack::of_bits(self.origin.address()); PACKS],
                _ => from_fn(|pack| load(pack, 0, PACK_LEN * size, true)),
            }
        })
    }

    /// Whether it is vectors of `T` or a constant, as most operands are.
    #[inline]
    pub fn is_plain<T: Number>(&self) -> bool {
        (self.dtype == T::DTYPE) & matches!(self.access, Access::Vector | Access::Constant)
    }

    /// [`load`](Self::load) and [`convert`](Self::convert), without their many branches.
    ///
    /// # Safety
    /// The operand must be [plain](Self::is_plain), and the place within it and not scattered.
    #[inline]
    pub unsafe fn load_plain<T, const PACK_LEN: usize, const PACKS: usize>(
        &self,
        Place { offsets, steps, left, .. }: Place<PACK_LEN, PACKS>,
    ) -> [Pack; PACKS] {
        let size = size_of::<T>();
        if self.access == Access::Constant {
            let value = Pack::of_bits(self.origin.address()).element(0, size);
            return [Pack::of_elements(PACK_LEN, size, |_| value); PACKS];
        }
        from_fn(|pack| match (left[pack], self.address(offsets[0], steps + pack as u32)) {
            (0, _) => Pack::default(),
            // SAFETY: the caller's contract.
            (_, address) => unsafe { Pack::load(address, PACK_LEN * size, true) },
        })
    }

    /// Turns what was loaded into whole packs of `T`.
    #[inline]
    pub fn convert<T: Number, const PACK_LEN: usize, const PACKS: usize>(
        &self,
        Place { scattered, split, .. }: Place<PACK_LEN, PACKS>,
        mut packs: [Pack; PACKS],
    ) -> [Pack; PACKS] {
        let size = size_of::<T>();
        if self.dtype != T::DTYPE {
            packs = with_constant_dtype(self.dtype, |dtype| match promotes_to(dtype, T::DTYPE) {
                true if dtype != T::DTYPE => packs.map(|pack| {
                    let pack = pack.pinned(PACK_LEN * dtype.size());
                    let element = |nth| T::convert(dtype, pack.element(nth, dtype.size()));
                    Pack::of_elements(PACK_LEN, size, |nth| element(nth).to_bits())
                }),
                _ => packs,
            });
        }
        if !scattered && matches!(self.access, Access::Splat | Access::Constant) {
            packs = packs.map(|pack| {
                let value = pack.pinned(size).element(0, size);
                Pack::of_elements(PACK_LEN, size, |_| value)
            });
        }
        if PACK_LEN > GENERAL_PACK_LEN && self.access == Access::Straddling {
            packs = packs.map(|pack| straddle(pack.pinned(2 * size), size, split));
        }
        packs
    }

    /// Writes packs of elements of the constant `size`.
    ///
    /// # Safety
    /// The place must be within the operand, whose elements are of that size.
    #[inline]
    pub unsafe fn store<const PACK_LEN: usize, const PACKS: usize>(
        &self,
        Place { scattered, offsets, steps, left, .. }: Place<PACK_LEN, PACKS>,
        size: usize,
        packs: [Pack; PACKS],
    ) {
        #[allow(clippy::needless_range_loop, reason = "an array's own iterator is not unrolled")]
        for index in 0..PACKS {
            let (pack, steps) = (packs[index], steps + index as u32);
            if scattered {
                for nth in 0..PACK_LEN {
                    if left[index] > nth as u32 {
                        let place = self.address(offsets[nth], steps);
                        // SAFETY: the caller's contract.
                        unsafe { place.store_sized(size as u32, pack.element(nth, size)) };
                    }
                }
            } else if left[index] > 0 {
                // SAFETY: the caller's contract.
                unsafe { pack.store(self.address(offsets[0], steps), PACK_LEN * size) };
            }
        }
    }
}

/// A pack with `split` copies of the first element of `ends`, and then copies of the second.
#[inline]
fn straddle(ends: Pack, size: usize, split: u32) -> Pack {
    let [first, last] =
        [0, 1].map(|nth| Pack::of_elements(4 / size, size, |_| ends.element(nth, size)).0[0]);
    Pack(from_fn(|word| {
        let bits = (8 * size as u32 * split).saturating_sub(32 * word as u32);
        let later = u32::MAX.checked_shl(bits).unwrap_or(0);
        first & !later | last & later
    }))
}
