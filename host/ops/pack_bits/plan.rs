//! How the GPU loads the elements that it packs.

use crate::DType;
use crate::layout::indexing::{vector_alignment, widest_unit};
use crate::layout::space::Space;
use twinops_kernels::ops::pack_bits::{self, GROUP, Load, PackBitsArgs, WIDEST_PACKED};
use twinops_runtime::{Launch, Limits, global};

/// The elements that make one byte.
#[derive(Clone, Copy)]
pub struct Group {
    pub dtype: DType,
    pub len: usize,
    /// In bytes.
    pub stride: isize,
}

/// The launch for a piece of the groups, whose operands are the elements and the output.
pub fn launch(limits: &Limits, piece: &Space<2>, group: Group) -> Launch<PackBitsArgs> {
    let size = group.dtype.size();
    let strides = piece.axes.iter().map(|axis| axis.strides[0] as usize);
    let load = if group.len < GROUP || group.stride != size as isize || size > WIDEST_PACKED {
        Load::Singles
    } else if widest_unit(strides.chain([piece.origins[0]])) >= vector_alignment(GROUP * size) {
        Load::AlignedPack
    } else {
        Load::UnalignedPack
    };
    let args = PackBitsArgs {
        origins: piece.origins.map(global),
        groups: piece.indexer(),
        group_count: piece.len() as u32,
        group_len: group.len as u32,
        load,
        element_size: size as u32,
        element_stride: group.stride as i64,
        greatest: pack_bits::greatest_bits(group.dtype),
    };
    let kernel = &pack_bits::pack_bits;
    Launch { kernel, shape: limits.resident(&kernel.entry, piece.len(), 0), args }
}
