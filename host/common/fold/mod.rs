//! Combining many elements into one, for reductions and scatters.

mod lanes;

pub(crate) use lanes::{Lanes, MOST_LANES};

use crate::layout::indexing::{vector_alignment, widest_unit};
use crate::layout::space::Axis;
use twinops_kernels::fold::{Line, Reach};
use twinops_kernels::index::Divisor;

/// An axis of elements of `size` bytes, in packs of `pack_len`. Each line starts at a sum of multiples of
/// the `starts`.
pub(crate) fn line(
    Axis { len, strides: [stride] }: Axis<1>,
    size: usize,
    pack_len: usize,
    starts: impl IntoIterator<Item = usize>,
) -> Line {
    let reach = match stride == size as isize {
        true if widest_unit(starts) >= vector_alignment(pack_len * size) => Reach::Aligned,
        true => Reach::Unaligned,
        false => Reach::Strided,
    };
    Line {
        len: len as u32,
        reach,
        stride: stride as i64,
        packs: Divisor::new(len.div_ceil(pack_len)),
    }
}
