//! The kernels that count 32- and 64-bit elements into bins.

use super::binner::Binner;
use super::partition::{self, PartitionArgs};
use super::quick::EdgeFloat;
use crate::number::Number;
use crate::pack::VECTOR_BYTES;
use crate::tally::{Packed, PackedPlan, Replicated, ReplicatedPlan, Run};
use twinops_device::kernel::Kernel;
use twinops_device::kernels;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct CountArgs<Plan> {
    pub binner: Binner,
    pub plan: Plan,
}

/// # Safety
/// As for [`Binner::for_each_bin`], with the plan's shared memory and a cell in it for each bin.
unsafe fn count_replicated<T: Number, R: EdgeFloat, const PACK_LEN: usize>(
    CountArgs { binner, plan }: &CountArgs<ReplicatedPlan>,
) {
    // SAFETY: the caller's contract. An element with no bin goes to the spare cell.
    unsafe {
        let tally = Replicated::<u32>::begin(*plan);
        binner.for_all_bins::<T, R, PACK_LEN, _>(
            |bin| tally.add(bin, 1),
            |bins, count| (0..PACK_LEN).for_each(|nth| count(bins[nth])),
        );
        tally.finish(|bin, count| binner.counts.add(bin.into(), count));
    }
}

/// # Safety
/// As for [`count_replicated`], and the plan must have one group.
unsafe fn count_packed<T: Number, R: EdgeFloat, const PACK_LEN: usize>(
    CountArgs { binner, plan }: &CountArgs<PackedPlan>,
) {
    // SAFETY: the caller's contract, and an element with no bin is left out.
    unsafe {
        let tally = Packed::begin(PackedPlan { group_bits: 0, ..*plan }, binner.counts);
        let add = |run: Option<(u32, u32)>| match run {
            Some((bin, count)) if u64::from(bin) < plan.cells => tally.add(bin, count),
            _ => {}
        };
        let mut run = Run::default();
        let holds_all = plan.cells <= plan.held.into();
        let slot = |bin| match bin < plan.cells as u32 {
            true => tally.uncrowded_slot(bin),
            false => tally.spare_slot(),
        };
        binner.for_all_bins::<T, R, PACK_LEN, _>(
            |bin| add(run.push(bin, 1)),
            |bins, count| {
                let is_run = (1..PACK_LEN).fold(true, |same, nth| same & (bins[nth] == bins[0]));
                if holds_all & !is_run {
                    tally.add_held(bins.map(slot), 1);
                } else {
                    (0..PACK_LEN).for_each(|nth| count(bins[nth]));
                }
            },
        );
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
                CountArgs<PackedPlan>, threads = if size_of::<$R>() == 8 { 640 } else { 896 }, resident = 1;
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
