//! Finding the bins of 32- and 64-bit elements, for any way of counting them.

use super::edges::Settled;
use super::outliers::OutlierTally;
use super::quick::{EdgeFloat, Quick};
use crate::dtype::float_value;
use crate::number::Number;
use crate::pack::{Pack, VECTOR_BYTES};
use crate::tally::Cells;
use crate::walk::{Share, Walk};
use core::array::from_fn;

pub const UNROLL: usize = 4;

/// The elements, in 16-byte packs, and where they are counted.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Binner {
    pub walk: Walk<1>,
    pub binning: Settled,
    pub counts: Cells,
    pub outliers: OutlierTally,
}

impl Binner {
    /// The bin of each of the first `N` elements, or the number of bins for one that has none.
    ///
    /// # Safety
    /// It may only be called from within [`for_each_bin`](Self::for_each_bin).
    #[inline]
    pub(super) unsafe fn bins_of<T: Number, R: EdgeFloat, const N: usize>(
        &self,
        quick: &Quick<R>,
        pack: Pack,
    ) -> [u32; N] {
        let value = |nth| R::narrow(float_value(T::DTYPE, pack.element(nth, size_of::<T>())));
        quick.bins(from_fn(value), |kinds: [u32; N]| {
            if self.outliers.is_wanted() {
                // SAFETY: the caller's contract, so the tally has begun.
                (0..N).for_each(|nth| unsafe { self.outliers.add(kinds[nth]) });
            }
        })
    }

    /// Calls `count` with the [bin](Self::bins_of) of each of this thread's elements that `packs` leaves:
    /// none in a pack if the edges are steady, and else all. Outliers, and bins past 32 bits, are
    /// counted here.
    ///
    /// # Safety
    /// The walk must be over `T`s, the binning be written, and there be a count for each bin. The
    /// whole block must call it, and have the shared memory of the outliers' tally if that is wanted.
    #[inline]
    pub(super) unsafe fn for_each_bin<T: Number, R: EdgeFloat, Count: FnMut(u32)>(
        &self,
        mut count: Count,
        packs: impl FnOnce(&Quick<R>, &mut Count),
    ) {
        let (walk, share, size) = (&self.walk, Share::of_grid(), size_of::<T>() as u32);
        // SAFETY: the caller's contract.
        unsafe {
            let binning = self.binning.get();
            self.outliers.begin();
            if let Some(quick) = Quick::<R>::new(&binning) {
                packs(&quick, &mut count);
                let single = |i| Pack::of_bits(walk.single(i)[0].load_sized(size));
                share.stream::<UNROLL, _>(walk.singles, single, |one| {
                    count(self.bins_of::<T, R, 1>(&quick, one)[0])
                });
            } else {
                let element = |i| walk.element(i)[0].load_sized(size);
                share.stream::<1, _>(walk.elements(), element, |bits| {
                    // Read afresh, or the fields that only this path needs would hold registers.
                    let binning = self.binning.get();
                    let value = binning.value_of(T::DTYPE, bits);
                    match binning.bin(value) {
                        Some(bin) if bin > u32::MAX.into() => self.counts.add(bin, 1u32),
                        Some(bin) => count(bin as u32),
                        None if self.outliers.is_wanted() => {
                            self.outliers.add(binning.outlier_kind(value));
                        }
                        None => {}
                    }
                });
            }
            self.outliers.finish();
        }
    }

    /// [`for_each_bin`](Self::for_each_bin), and `count_pack` with the bins of each pack.
    #[inline]
    pub(super) unsafe fn for_all_bins<
        T: Number,
        R: EdgeFloat,
        const N: usize,
        Count: FnMut(u32),
    >(
        &self,
        count: Count,
        mut count_pack: impl FnMut([u32; N], &mut Count),
    ) {
        // SAFETY: the caller's contract.
        unsafe {
            self.for_each_bin::<T, R, _>(count, |quick, count| {
                self.walk.stream_packs::<UNROLL, _>(
                    Share::of_grid(),
                    |[at], aligned| Pack::load(at, VECTOR_BYTES, aligned),
                    |pack| count_pack(self.bins_of::<T, R, N>(quick, pack), count),
                );
            });
        }
    }
}
