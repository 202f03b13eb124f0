//! Converting every element to another dtype.

use crate::cast::cast;
use crate::dtype::DType;
use crate::elementwise::{Elements, GENERAL_PACK_LEN, Operand, Place};
use crate::number::Number;
use crate::pack::{Pack, VECTOR_BYTES, with_constant_dtype};
use twinops_device::kernels;

const VECTOR_PACKS: usize = 4;
const GENERAL_PACKS: usize = 2;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct CastArgs {
    /// The output and the source, as unsigned ints of their sizes.
    pub elements: Elements<2>,
    pub source: DType,
    pub target: DType,
}

/// # Safety
/// The place must be within the operand, whose elements are `Bits`.
#[inline]
unsafe fn read<Bits: Number, const LEN: usize, const PACKS: usize>(
    operand: &Operand,
    place: Place<LEN, PACKS>,
) -> [Pack; PACKS] {
    let operand = Operand { dtype: Bits::DTYPE, size: size_of::<Bits>() as u32, ..*operand };
    // SAFETY: the caller's contract.
    operand.convert::<Bits, LEN, PACKS>(place, unsafe { operand.load::<Bits, LEN, PACKS>(place) })
}

/// # Safety
/// The operands must be tensors on the device that do not overlap, as [`Elements::for_each_round`]
/// asks. The source must be of the size of `Bits`, and the target of up to `WIDEST` bytes and, unless
/// the kernel `SCATTERS` or the source is that wide, of no fewer.
unsafe fn convert<
    Bits: Number,
    const WIDEST: usize,
    const LEN: usize,
    const PACKS: usize,
    const SCATTERS: bool,
>(
    CastArgs { elements, source, target }: &CastArgs,
) {
    let size = size_of::<Bits>();
    let takes = |target: DType| SCATTERS || target.size().max(size) == WIDEST;
    // SAFETY: the caller's contract.
    elements.for_each_round::<LEN, PACKS, SCATTERS>(false, |[to, from]| unsafe {
        let packs = read::<Bits, LEN, PACKS>(&elements.operands[1], from);
        let mut results = [Pack::default(); PACKS];
        with_constant_dtype(*source, |source| {
            with_constant_dtype(*target, |target| {
                if source.size() == size && source != target && takes(target) {
                    results = packs.map(|pack| {
                        let pack = pack.pinned(LEN * size);
                        Pack::of_elements(LEN, target.size(), |nth| {
                            cast(source, target, pack.element(nth, size))
                        })
                    });
                }
            })
        });
        crate::pack::with_constant_size(target.size() as u32, WIDEST, |size| {
            elements.operands[0].store(to, size, results)
        });
    });
}

/// Declares a kernel for any layout for each size of source, and ones for whole vectors of each size
/// that the wider dtype may have.
macro_rules! cast_kernels {
    ($($Bits:ty: $general:ident, $($widest:literal $vector:ident)+;)+) => {
        $(kernels! {
            CastArgs, threads = 256, resident = 2;
            $general = convert::<$Bits, 8, GENERAL_PACK_LEN, GENERAL_PACKS, true>;
        }
        kernels! {
            CastArgs, threads = 256, resident = 3;
            $($vector = convert::<$Bits, $widest, { VECTOR_BYTES / $widest }, VECTOR_PACKS, false>;)+
        })+

        #[cfg(not(target_arch = "nvptx64"))]
        pub fn variants(source: DType, target: DType) -> [crate::elementwise::Variant<CastArgs>; 2] {
            let variant = |kernel, pack_len, packs| crate::elementwise::Variant { kernel, pack_len, packs, repeats: false };
            let (size, widest) = (source.size(), source.size().max(target.size()));
            let (general, vectors): (_, &[_]) = [$((&$general, const { &[$(&$vector),+] }.as_slice())),+][size.ilog2() as usize];
            [
                variant(vectors[(widest / size).ilog2() as usize], VECTOR_BYTES / widest, VECTOR_PACKS),
                variant(general, GENERAL_PACK_LEN, GENERAL_PACKS),
            ]
        }
    };
}

cast_kernels! {
    u8: astype_general_1, 1 astype_vector_1_1 2 astype_vector_1_2 4 astype_vector_1_4 8 astype_vector_1_8;
    u16: astype_general_2, 2 astype_vector_2_2 4 astype_vector_2_4 8 astype_vector_2_8;
    u32: astype_general_4, 4 astype_vector_4_4 8 astype_vector_4_8;
    u64: astype_general_8, 8 astype_vector_8_8;
}
