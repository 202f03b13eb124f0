//! Packing on the CPU: a block of elements becomes flags, and the flags become bits.

use crate::copy::reader::Reader;
use crate::cpu::{map_ranges, pieces, slice_mut, vectorised};
use crate::{Tensor, ViewMut};
use std::ops::Range;
use twinops_kernels::number::Int;
use twinops_kernels::ops::pack_bits::{GROUP, byte_of_flags, greatest_bits, is_positive};

/// The bytes of input that make it worth waking a thread.
const GRAIN_BYTES: usize = 1 << 19;
/// The bytes of output to make at a time.
const BLOCK_BYTES: usize = 512;

pub(super) fn run(x: &Tensor, out: ViewMut<'_>) {
    let row_len = match x.shape()[x.shape().len() - 1] {
        // Rows that fill their bytes pack as one.
        len if len % GROUP == 0 => x.len(),
        len => len,
    };
    let (row_bytes, size) = (row_len.div_ceil(GROUP), x.dtype().size());
    let first_element = |byte: usize| byte / row_bytes * row_len + byte % row_bytes * GROUP;
    let write = |bytes: Range<usize>| {
        let (mut reader, mut flags) = (Reader::in_row_major_order(x), [0; BLOCK_BYTES * GROUP]);
        for block in pieces(bytes, BLOCK_BYTES) {
            let elements = first_element(block.start)..first_element(block.end);
            let flags = &mut flags[..elements.len()];
            let first_run = row_len - elements.start % row_len;
            match size {
                1 => flag::<u8>(&mut reader, elements, flags),
                2 => flag::<u16>(&mut reader, elements, flags),
                4 => flag::<u32>(&mut reader, elements, flags),
                _ => flag::<u64>(&mut reader, elements, flags),
            }
            // SAFETY: the output is contiguous and borrowed exclusively. The blocks are disjoint.
            let out = unsafe { slice_mut(out.address + block.start, block.len()) };
            let (first, others) = flags.split_at(first_run.min(flags.len()));
            let (first_out, others_out) = out.split_at_mut(first.len().div_ceil(GROUP));
            pack_run(first, first_out);
            for (row, out) in others.chunks(row_len).zip(others_out.chunks_mut(row_bytes)) {
                pack_run(row, out);
            }
        }
    };
    map_ranges(out.len(), GRAIN_BYTES / (GROUP * size), write, |(), ()| ());
}

fn flag<Bits: Int>(reader: &mut Reader<'_>, elements: Range<usize>, flags: &mut [u8]) {
    let greatest = Bits::from_bits(greatest_bits(reader.dtype()));
    let elements = reader.bits::<Bits>(elements);
    vectorised(
        #[inline(always)]
        move || {
            for (flag, &bits) in flags.iter_mut().zip(elements) {
                *flag = is_positive(bits, greatest).into();
            }
        },
    );
}

fn pack_run(flags: &[u8], out: &mut [u8]) {
    let (groups, rest) = flags.as_chunks::<GROUP>();
    for (byte, &group) in out.iter_mut().zip(groups) {
        *byte = byte_of_flags(u64::from_le_bytes(group));
    }
    if let Some(last) = out.get_mut(groups.len()) {
        *last = byte_of_flags(rest.iter().rfold(0, |flags, &flag| flags << 8 | u64::from(flag)));
    }
}
