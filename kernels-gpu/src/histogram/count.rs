//! The kernels that count 32- and 64-bit elements into bins.

use super::binning::Binning;
use super::outliers::OutlierTally;
use super::partition::{self, PartitionArgs};
use super::quick::{Quick, Real};
use crate::device::Global;
use crate::dtype::float_value;
use crate::kernel::Kernel;
use crate::kernels;
use crate::number::Number;
use crate::pack::{Pack, VECTOR_BYTES};
use crate::tally::{Cells, Packed, PackedPlan, Replicated, ReplicatedPlan, Run};
use crate::walk::{Share, Walk};
use core::array::from_fn;

pub const UNROLL: usize = 4;

/// The elements, in 16-byte packs, and where they are counted.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Job {
    pub walk: Walk<1>,
    pub binning: Global<Binning>,
    pub counts: Cells,
    pub outliers: OutlierTally,
}

impl Job {
    /// The bin of each of the first `N` elements, or the number of bins for one that has none.
    ///
    /// # Safety
    /// It may only be called from within [`for_each_bin`](Self::for_each_bin).
    #[inline]
    pub(super) unsafe fn bins_of<T: Number, R: Real, const N: usize>(
        &self,
        quick: &Quick<R>,
        pack: Pack,
    ) -> [u32; N] {
        let value = |lane| R::narrow(float_value(T::DTYPE, pack.element(lane, size_of::<T>())));
        quick.bins(from_fn(value), |kinds: [u32; N]| {
            if self.outliers.is_wanted() {
                // SAFETY: the caller's contract, so the tally has begun.
                (0..N).for_each(|lane| unsafe { self.outliers.add(kinds[lane]) });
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
    pub(super) unsafe fn for_each_bin<T: Number, R: Real, Count: FnMut(u32)>(
        &self,
        mut count: Count,
        packs: impl FnOnce(&Quick<R>, &mut Count),
    ) {
        let (walk, share, size) = (&self.walk, Share::of_grid(), size_of::<T>() as u32);
        // SAFETY: the caller's contract.
        unsafe {
            let binning = self.binning.load();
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

    /// [`for_each_bin`](Self::for_each_bin), packs included.
    #[inline]
    unsafe fn for_all_bins<T: Number, R: Real, const LANES: usize>(&self, count: impl FnMut(u32)) {
        // SAFETY: the caller's contract.
        unsafe {
            self.for_each_bin::<T, R, _>(count, |quick, count| {
                self.walk.stream_packs::<UNROLL, _>(
                    Share::of_grid(),
                    |[at], aligned| Pack::load(at, VECTOR_BYTES, aligned),
                    |pack| {
                        let bins = self.bins_of::<T, R, LANES>(quick, pack);
                        (0..LANES).for_each(|lane| count(bins[lane]));
                    },
                );
            });
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct CountArgs<Plan> {
    pub job: Job,
    pub plan: Plan,
}

/// # Safety
/// As for [`Job::for_each_bin`], with the plan's shared memory and a cell in it for each bin.
unsafe fn count_replicated<T: Number, R: Real, const LANES: usize>(
    CountArgs { job, plan }: &CountArgs<ReplicatedPlan>,
) {
    // SAFETY: the caller's contract. An element with no bin goes to the spare cell.
    unsafe {
        let tally = Replicated::<u32>::begin(*plan);
        job.for_all_bins::<T, R, LANES>(|bin| tally.add(bin, 1));
        tally.finish(|bin, count| job.counts.add(bin.into(), count));
    }
}

/// # Safety
/// As for [`count_replicated`], and the plan must have one group.
unsafe fn count_packed<T: Number, R: Real, const LANES: usize>(
    CountArgs { job, plan }: &CountArgs<PackedPlan>,
) {
    // SAFETY: the caller's contract, and an element with no bin is left out.
    unsafe {
        let tally = Packed::begin(PackedPlan { group_bits: 0, ..*plan }, job.counts);
        let add = |run: Option<(u32, u32)>| match run {
            Some((bin, count)) if u64::from(bin) < plan.cells => tally.add(bin, count),
            _ => {}
        };
        let mut run = Run::default();
        job.for_all_bins::<T, R, LANES>(|bin| add(run.push(bin, 1)));
        add(run.end());
        tally.finish();
    }
}

/// A type's kernel for each way of counting.
#[derive(Clone, Copy)]
pub struct Counters {
    pub replicated: &'static Kernel<CountArgs<ReplicatedPlan>>,
    pub packed: &'static Kernel<CountArgs<PackedPlan>>,
    pub partition: &'static Kernel<PartitionArgs>,
}

/// Declares each type's kernels, and [`counters`] to find them by.
macro_rules! counting_kernels {
    ($($dtype:ident $T:ty, $R:ty: $replicated:ident $packed:ident $partition:ident;)+) => {
        $(
            kernels! {
                CountArgs<ReplicatedPlan>, threads = 1024, resident = 1;
                $replicated = count_replicated::<$T, $R, { VECTOR_BYTES / size_of::<$T>() }>;
            }
            kernels! {
                // Binning in `f64` takes more registers.
                CountArgs<PackedPlan>, threads = if size_of::<$R>() == 8 { 640 } else { 768 }, resident = 1;
                $packed = count_packed::<$T, $R, { VECTOR_BYTES / size_of::<$T>() }>;
            }
            kernels! {
                PartitionArgs, threads = 256, resident = 3;
                $partition = partition::deal::<$T, $R, { VECTOR_BYTES / size_of::<$T>() }>;
            }
        )+

        /// `None` for types of 8 and 16 bits.
        #[cfg(not(target_arch = "nvptx64"))]
        pub fn counters(dtype: crate::dtype::DType, edge_type: crate::dtype::DType) -> Option<Counters> {
            match dtype {
                $(crate::dtype::DType::$dtype if edge_type == <$R>::DTYPE => {
                    Some(Counters { replicated: &$replicated, packed: &$packed, partition: &$partition })
                })+
                _ => None,
            }
        }
    };
}

counting_kernels! {
    F32 f32, f32: histogram_replicated_f32 histogram_packed_f32 histogram_partition_f32;
    F32 f32, f64: histogram_replicated_f32_wide histogram_packed_f32_wide histogram_partition_f32_wide;
    F64 f64, f64: histogram_replicated_f64 histogram_packed_f64 histogram_partition_f64;
    I32 i32, f64: histogram_replicated_i32 histogram_packed_i32 histogram_partition_i32;
    I64 i64, f64: histogram_replicated_i64 histogram_packed_i64 histogram_partition_i64;
    U32 u32, f64: histogram_replicated_u32 histogram_packed_u32 histogram_partition_u32;
    U64 u64, f64: histogram_replicated_u64 histogram_packed_u64 histogram_partition_u64;
}
