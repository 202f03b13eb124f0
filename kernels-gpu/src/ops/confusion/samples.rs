//! Reading a confusion matrix's samples. Dtypes are converted on load, so that one kernel serves
//! every mix of them; only masks of bytes have a reader of their own.

use super::bytes::{ByteClasses, to_bools};
use super::classes::{Classes, Verdict, label_value};
use super::renaming::{Renaming, renamed};
use crate::dtype::{DType, extend_int};
use crate::pack::{Pack, VECTOR_BYTES, with_constant_dtype, with_constant_size};
use crate::tally::Amount;
use crate::walk::{Share, Walk};
use core::array::from_fn;
use twinops_device::alarm::Alarm;
use twinops_device::{Global, opaque};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Samples {
    /// Labels, predictions and weights.
    pub walk: Walk<3>,
    pub dtypes: [DType; 3],
    pub classes: Classes,
    /// Raised by a stray sample.
    pub alarm: Alarm,
    /// Of the labels and the predictions, for a reader that [renames](SampleReader::RENAMES).
    pub renamings: [Renaming; 2],
}

/// What a sample adds to its cell.
pub trait Weight: Amount + Default {
    const IS_READ: bool = true;
    fn of(dtype: DType, bits: u64) -> Self;
}

impl Weight for u32 {
    const IS_READ: bool = false;

    #[inline]
    fn of(_: DType, _: u64) -> Self {
        1
    }
}

impl Weight for u64 {
    #[inline]
    fn of(dtype: DType, bits: u64) -> Self {
        extend_int(dtype, bits)
    }
}

/// Where a sample goes. One that does not count has the cell after the matrix's last: its row is the
/// number of classes, and its column 0.
#[derive(Clone, Copy)]
pub struct Placed<W> {
    pub row: u32,
    pub column: u32,
    pub weight: W,
}

impl<W> Placed<W> {
    /// Sets `stray` if the sample is.
    #[inline]
    fn new(classes: &Classes, [label, prediction]: [u64; 2], weight: W, stray: &mut bool) -> Self {
        let Verdict { counts, strays } = classes.judge(label, prediction);
        *stray |= strays;
        let (row, column) =
            if counts { (label as u32, prediction as u32) } else { (classes.count, 0) };
        Self { row, column, weight }
    }
}

/// A way to read packs of samples.
pub trait SampleReader {
    type Weight: Weight;
    /// The samples in a pack.
    const PACK_LEN: usize;
    /// The packs that a thread has in flight.
    const UNROLL: usize;
    const RENAMES: bool = false;

    /// Calls `visit` with each sample in this thread's packs, and says whether one was stray.
    ///
    /// # Safety
    /// The walk must be over tensors of the samples' dtypes, in packs of `PACK_LEN`. A reader that
    /// renames needs the renamings' tables on the device.
    unsafe fn read_packs(samples: &Samples, visit: impl FnMut(Placed<Self::Weight>)) -> bool;
}

/// Any dtypes.
pub struct Mixed<W, const RENAMES: bool = false>(W);

impl<W: Weight, const RENAMES: bool> Mixed<W, RENAMES> {
    #[inline]
    unsafe fn read<const UNROLL: usize>(
        samples: &Samples,
        mut visit: impl FnMut(Placed<W>),
    ) -> bool {
        let Samples { walk, dtypes, classes, .. } = samples;
        let load = |addresses: [Global<u8>; 3], aligned| {
            // SAFETY: `read_packs`' contract.
            from_fn(|k| unsafe {
                // That leaves the cache to a matrix that is too large for shared memory.
                let load = |size| Pack::load_once(addresses[k], MIXED_PACK_LEN * size, aligned);
                let size = dtypes[k].size() as u32;
                if k < 2 || W::IS_READ {
                    with_constant_size(size, 8, load)
                } else {
                    Pack::default()
                }
            })
        };
        let mut stray = false;
        walk.stream_packs::<UNROLL, [Pack; 3]>(Share::of_grid(), load, |packs| {
            let [labels, predictions] = [0, 1].map(|k| decode(packs[k], dtypes[k], label_value));
            let weights = if W::IS_READ {
                decode(packs[2], dtypes[2], W::of)
            } else {
                [W::of(dtypes[2], 0); MIXED_PACK_LEN]
            };
            // SAFETY: `read_packs`' contract.
            let values: [_; MIXED_PACK_LEN] = from_fn(|i| unsafe {
                renamed::<RENAMES>(&samples.renamings, [labels[i], predictions[i]])
            });
            (0..MIXED_PACK_LEN)
                .for_each(|i| visit(Placed::new(classes, values[i], weights[i], &mut stray)));
        });
        stray
    }
}

const MIXED_PACK_LEN: usize = 4;
const UNWEIGHTED_UNROLL: usize = 2;
const WEIGHTED_UNROLL: usize = 1;

#[inline]
fn decode<V>(pack: Pack, dtype: DType, value: impl Fn(DType, u64) -> V) -> [V; MIXED_PACK_LEN] {
    with_constant_dtype(dtype, |dtype| {
        let pack = pack.pinned(MIXED_PACK_LEN * dtype.size());
        from_fn(|nth| value(dtype, pack.element(nth, dtype.size())))
    })
}

impl<W: Weight, const RENAMES: bool> SampleReader for Mixed<W, RENAMES> {
    type Weight = W;
    const PACK_LEN: usize = MIXED_PACK_LEN;
    const UNROLL: usize = if W::IS_READ { WEIGHTED_UNROLL } else { UNWEIGHTED_UNROLL };
    const RENAMES: bool = RENAMES;

    #[inline]
    unsafe fn read_packs(samples: &Samples, visit: impl FnMut(Placed<W>)) -> bool {
        // SAFETY: the caller's contract.
        unsafe {
            if W::IS_READ {
                Self::read::<WEIGHTED_UNROLL>(samples, visit)
            } else {
                Self::read::<UNWEIGHTED_UNROLL>(samples, visit)
            }
        }
    }
}

/// Labels and predictions of one byte, with no weights and at most [255](super::bytes::MAX_CLASSES)
/// classes. `i8` is read as `u8`, which leaves its negative values stray only with at most 128.
pub struct Bytes;

impl SampleReader for Bytes {
    type Weight = u32;
    const PACK_LEN: usize = VECTOR_BYTES;
    const UNROLL: usize = 2;

    #[inline]
    unsafe fn read_packs(samples: &Samples, mut visit: impl FnMut(Placed<u32>)) -> bool {
        let Samples { walk, dtypes, classes, .. } = samples;
        let (classes, mut strays) = (ByteClasses::new(*classes), 0);
        let load = |addresses: [Global<u8>; 3], aligned| {
            // SAFETY: the caller's contract.
            [0, 1].map(|k| unsafe { Pack::load(addresses[k], VECTOR_BYTES, aligned) })
        };
        walk.stream_packs::<{ Self::UNROLL }, _>(Share::of_grid(), load, |packs| {
            let [labels, predictions] = [0, 1].map(|k| match dtypes[k] {
                DType::Bool => packs[k].pinned(VECTOR_BYTES).0.map(to_bools),
                _ => packs[k].0,
            });
            for word in 0..VECTOR_BYTES / 4 {
                let (cells, stray) = classes.judge(labels[word], predictions[word]);
                strays |= stray;
                // Hidden, or LLVM takes the judging apart byte by byte.
                let cells = cells.map(opaque);
                for byte in 0..4 {
                    let [row, column] = cells.map(|word| word >> (8 * byte) & 0xff);
                    visit(Placed { row, column, weight: 1 });
                }
            }
        });
        strays != 0
    }
}

impl Samples {
    /// Calls `count` with each of this thread's samples, and raises the alarm if one is stray.
    ///
    /// # Safety
    /// As for [`SampleReader::read_packs`], and the alarm must be valid.
    #[inline]
    pub unsafe fn for_each<R: SampleReader>(&self, mut count: impl FnMut(Placed<R::Weight>)) {
        let single = |i| {
            let addresses: [Global<u8>; 3] = self.walk.single(i);
            // SAFETY: the caller's contract.
            let load = |k: usize| unsafe { addresses[k].load_sized(self.dtypes[k].size() as u32) };
            [load(0), load(1), if R::Weight::IS_READ { load(2) } else { 0 }]
        };
        // SAFETY: the caller's contract.
        let mut stray = unsafe { R::read_packs(self, &mut count) };
        Share::of_grid().stream::<2, _>(self.walk.singles, single, |bits| {
            let values = [0, 1].map(|k| label_value(self.dtypes[k], bits[k]));
            let values = if R::RENAMES {
                // SAFETY: the caller's contract.
                unsafe { renamed::<true>(&self.renamings, values) }
            } else {
                values
            };
            count(Placed::new(
                &self.classes,
                values,
                R::Weight::of(self.dtypes[2], bits[2]),
                &mut stray,
            ));
        });
        if stray {
            // SAFETY: the caller's contract.
            unsafe { self.alarm.raise() };
        }
    }
}
