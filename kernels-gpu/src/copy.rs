//! Copies between any two layouts. They go by element size, and make every true `bool` 1.

use crate::elementwise::{Elements, GENERAL_PACK_LEN, VECTOR_PACKS, general_packs};
use crate::number::Number;
use crate::pack::VECTOR_BYTES;
use twinops_device::kernels;

/// # Safety
/// The operands must be tensors on the device, as [`Elements::for_each_round`] asks, that do not
/// overlap. Both must be of `Bits`, or the source `bool` and the output `u8`.
unsafe fn copy<Bits: Number, const PACK_LEN: usize, const PACKS: usize, const SCATTERS: bool>(
    elements: &Elements<2>,
) {
    let [out, source] = &elements.operands;
    // SAFETY: the caller's contract.
    elements.for_each_round::<PACK_LEN, PACKS, SCATTERS>(SCATTERS, |[to, from]| unsafe {
        let packs = source.load::<Bits, PACK_LEN, PACKS>(from);
        let packs = source.convert::<Bits, PACK_LEN, PACKS>(from, packs);
        out.store(to, size_of::<Bits>(), packs);
    });
}

/// Declares each size's kernels, and [`variants`] to find them by.
macro_rules! copy_kernels {
    ($($Bits:ty: $vector:ident $general:ident;)+) => {
        $(
            kernels! {
                Elements<2>, threads = 256, resident = 5;
                $vector = copy::<$Bits, { VECTOR_BYTES / size_of::<$Bits>() }, VECTOR_PACKS, false>;
            }
            kernels! {
                Elements<2>, threads = 256, resident = 3;
                $general = copy::<$Bits, GENERAL_PACK_LEN, { general_packs(size_of::<$Bits>()) }, true>;
            }
        )+

        /// The kernels for elements of 1, 2, 4 or 8 bytes.
        #[cfg(not(target_arch = "nvptx64"))]
        pub fn variants(size: usize) -> [crate::elementwise::Variant<Elements<2>>; 2] {
            let (vector, general) = [$((&$vector, &$general)),+][size.ilog2() as usize];
            crate::elementwise::Variant::pair(vector, general, size)
        }
    };
}

copy_kernels! {
    u8: copy_vector_1 copy_general_1;
    u16: copy_vector_2 copy_general_2;
    u32: copy_vector_4 copy_general_4;
    u64: copy_vector_8 copy_general_8;
}
