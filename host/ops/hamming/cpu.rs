//! Hamming distance on the CPU.

use crate::common::codes::Code;
use crate::copy::reader::Reader;
use crate::cpu::{load_sized, map_ranges, pieces, slice, slice_mut, vectorised};
use crate::layout::space::{Axis, Space, step};
use crate::{DType, Result, Tensor, ViewMut};
use std::ops::Range;

/// The bytes of each operand that make it worth waking a thread.
const GRAIN_BYTES: usize = 1 << 19;
/// The bytes of each operand to compare at a time.
const BLOCK_BYTES: usize = 1 << 12;
/// The bytes of codes that all pairs keep in the second-level cache while the other codes pass by.
const TILE_BYTES: usize = 1 << 17;
/// Strided codes are copied side by side if each is to be read this many times.
const PACKED_READS: usize = 8;

/// Eight bytes of a code, at any alignment.
type Word = [u8; 8];

pub(super) fn total(elements: &Space<2>, element_size: usize, out: ViewMut<'_>) -> Result<()> {
    let dtype = [DType::U8, DType::U16, DType::U32, DType::U64][element_size.ilog2() as usize];
    let in_range = |range| {
        // SAFETY: the space is that of two CPU tensors, which the caller has borrowed.
        let [mut x, mut y] = [0, 1].map(|operand| unsafe { Reader::new(elements, operand, dtype) });
        let in_block = |block: Range<usize>| {
            let (x, y) = (x.bits(block.clone()), y.bits(block));
            u64::from(vectorised(
                #[inline(always)]
                || distance(x, y),
            ))
        };
        pieces(range, BLOCK_BYTES / element_size).map(in_block).sum::<u64>()
    };
    let total = map_ranges(elements.len(), GRAIN_BYTES / element_size, in_range, |a, b| a + b);
    // SAFETY: the output is one element of that type on the CPU, and borrowed exclusively.
    unsafe {
        match out.dtype() {
            DType::I32 => slice_mut(out.address, 1)[0] = total as i32,
            _ => slice_mut(out.address, 1)[0] = total as i64,
        }
    }
    Ok(())
}

/// `rows` has the addresses of each distance, and of its row in `x` and `y`.
pub(super) fn rows(rows: &Space<3>, code: Code, _out: ViewMut<'_>) -> Result<()> {
    // SAFETY: the caller has borrowed the tensors, the output exclusively. The ranges are disjoint.
    let write = |range| unsafe { write_distances(rows, range, code) };
    map_ranges(rows.len(), grain(code), write, |(), ()| ());
    Ok(())
}

pub(super) fn pairs(x: &Tensor, y: &Tensor, out: ViewMut<'_>) -> Result<()> {
    let (code, [m, n]) = (Code::of(x, y), [x.shape()[0], y.shape()[0]]);
    if out.is_empty() {
        return Ok(());
    }
    if !code.is_contiguous() && m.min(n) >= PACKED_READS {
        return pairs(&x.to_contiguous()?, &y.to_contiguous()?, out);
    }
    let mut axes = [
        Axis { len: n, strides: [out.byte_stride(1), 0, y.byte_stride(0)] },
        Axis { len: m, strides: [out.byte_stride(0), x.byte_stride(0), 0] },
    ];
    axes.sort_by_key(|axis| (axis.len == 1, axis.strides[0].unsigned_abs()));
    let all =
        Space { origins: [out.address, x.address, y.address], axes: axes.into_iter().collect() };
    // A strip is one outer code against a tile of inner ones. Those of a tile are numbered in a row.
    let [inner, outer] = axes.map(|axis| axis.len);
    let tile = (TILE_BYTES / code.bytes().max(1)).clamp(1, inner);
    let write = |strips: Range<usize>| {
        for number in strips.start / outer..strips.end.div_ceil(outer) {
            let own = |strip: usize| strip.saturating_sub(number * outer).min(outer);
            let part = all.narrow(0, number * tile..inner.min((number + 1) * tile));
            let part = part.narrow(1, own(strips.start)..own(strips.end));
            // SAFETY: the tensors are borrowed, the output exclusively. The strips are disjoint.
            unsafe { write_distances(&part, 0..part.len(), code) };
        }
    };
    map_ranges(inner.div_ceil(tile) * outer, grain(code) / tile, write, |(), ()| ());
    Ok(())
}

/// The distances that make it worth waking a thread.
fn grain(code: Code) -> usize {
    2 * GRAIN_BYTES / code.bytes().max(size_of::<u64>())
}

/// # Safety
/// `rows` must have the addresses of `i32` outputs and of two such codes, all on the CPU. Nothing
/// else may use the outputs at `positions`, or write the codes.
unsafe fn write_distances(rows: &Space<3>, positions: Range<usize>, code: Code) {
    // SAFETY: the caller's contract. Each closure reads the two codes and nothing else.
    unsafe {
        match code.bytes() {
            0 => write_each(rows, positions, |_| 0),
            _ if !code.is_contiguous() => write_each(
                rows,
                positions,
                #[inline(always)]
                move |codes| {
                    let load = |address| load_sized(address, code.element_size);
                    let elements = (0..code.len).map(|at| step(codes, code.strides, at).map(load));
                    elements.map(|[x, y]| (x ^ y).count_ones()).sum()
                },
            ),
            8 => write_short::<1>(rows, positions),
            16 => write_short::<2>(rows, positions),
            32 => write_short::<4>(rows, positions),
            64 => write_short::<8>(rows, positions),
            bytes => write_each(
                rows,
                positions,
                #[inline(always)]
                move |[x, y]| distance(slice(x, bytes), slice(y, bytes)),
            ),
        }
    }
}

/// For contiguous codes of the usual lengths, which are too short to repay a loop each.
///
/// # Safety
/// As for [`write_distances`].
unsafe fn write_short<const WORDS: usize>(rows: &Space<3>, positions: Range<usize>) {
    let bytes = size_of::<[Word; WORDS]>();
    let [out_stride, x_stride, y_stride] = rows.inner().strides;
    // SAFETY: the caller's contract. Each slice is of elements that its stride shows contiguous.
    unsafe {
        if out_stride != size_of::<u32>() as isize
            || ![[0, bytes as isize], [bytes as isize, 0]].contains(&[x_stride, y_stride])
        {
            let measure = |[x, y]: [usize; 2]| words_apart(slice(x, WORDS), slice(y, WORDS));
            return write_each(rows, positions, measure);
        }
        rows.for_each_run(positions, |[out, x, y], len| {
            let (one, many) = if x_stride == 0 { (x, y) } else { (y, x) };
            one_against_many::<WORDS>(slice(one, 1)[0], slice(many, len), slice_mut(out, len));
        });
    }
}

fn one_against_many<const WORDS: usize>(
    one: [Word; WORDS],
    many: &[[Word; WORDS]],
    out: &mut [u32],
) {
    vectorised(
        #[inline(always)]
        move || {
            for (out, code) in out.iter_mut().zip(many) {
                *out = words_apart(&one, code);
            }
        },
    );
}

/// # Safety
/// As for [`write_distances`].
unsafe fn write_each(
    rows: &Space<3>,
    positions: Range<usize>,
    measure: impl Fn([usize; 2]) -> u32 + Copy,
) {
    let strides = rows.inner().strides;
    rows.for_each_run(positions, |first, len| {
        vectorised(
            #[inline(always)]
            move || {
                for row in 0..len {
                    let [out, x, y] = step(first, strides, row);
                    // SAFETY: the caller's contract.
                    unsafe { slice_mut(out, 1)[0] = measure([x, y]) };
                }
            },
        );
    });
}

#[inline(always)]
fn distance(x: &[u8], y: &[u8]) -> u32 {
    let ((x_words, x_rest), (y_words, y_rest)) = (x.as_chunks(), y.as_chunks());
    let rest = match (x.last_chunk(), y.last_chunk()) {
        _ if x_rest.is_empty() => 0,
        // The last eight bytes, less those that are in a whole word.
        (Some(&x), Some(&y)) => difference(x, y) >> (u64::BITS as usize - 8 * x_rest.len()),
        _ => x_rest.iter().zip(y_rest).fold(0, |word, (x, y)| word << 8 | u64::from(x ^ y)),
    };
    words_apart(x_words, y_words) + rest.count_ones()
}

#[inline(always)]
fn words_apart(x: &[Word], y: &[Word]) -> u32 {
    // A sum in the words' own width keeps a vector's lanes in place.
    let mut sum = 0;
    for (&x, &y) in x.iter().zip(y) {
        sum += u64::from(difference(x, y).count_ones());
    }
    sum as u32
}

#[inline(always)]
fn difference(x: Word, y: Word) -> u64 {
    u64::from_le_bytes(x) ^ u64::from_le_bytes(y)
}
