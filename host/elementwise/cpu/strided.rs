//! Copies between a packed buffer and a tensor's strided elements. In each [`Space`] here, operand 0
//! is the buffer and operand 1 the tensor.

use crate::cpu::streaming::prefetch;
use crate::cpu::{slice, slice_mut};
use crate::layout::space::{Axis, Space, step};
use bytemuck::Pod;
use multiversion::multiversion;
use std::array::from_fn;

/// A run of this many elements is worth a loop of its own.
const LONG_RUN: usize = 12;
/// The side of the squares in which elements are transposed.
const SQUARE: usize = 8;
const ONCE: Axis<2> = Axis { len: 1, strides: [0; 2] };

/// Fills the buffer with elements of `size` bytes.
///
/// # Safety
/// The space must describe a packed buffer, and readable elements outside it.
pub(super) unsafe fn gather(space: &Space<2>, size: usize) {
    // SAFETY: the caller's contract.
    unsafe { gather_axes(space.origins, &space.axes, size) }
}

unsafe fn gather_axes(origins: [usize; 2], axes: &[Axis<2>], size: usize) {
    // SAFETY: every part lies within the caller's space. The buffer is packed, so an index of the
    // outer axis spans exactly that axis's stride.
    unsafe {
        match *axes {
            [] => unreachable!("a space has an axis"),
            [inner] => copy_plane(origins, inner, ONCE, size),
            [ref inner @ .., Axis { len, strides: [bytes, 0] }] => {
                gather_axes(origins, inner, size);
                repeat_start(slice_mut(origins[0], len * bytes as usize), bytes as usize);
            }
            [inner, outer] => copy_plane(origins, inner, outer, size),
            [ref inner @ .., outer] => {
                for index in 0..outer.len {
                    gather_axes(step(origins, outer.strides, index), inner, size);
                }
            }
        }
    }
}

/// Fills `bytes` with repeats of its first `filled`.
fn repeat_start(bytes: &mut [u8], mut filled: usize) {
    while filled < bytes.len() {
        let more = filled.min(bytes.len() - filled);
        bytes.copy_within(..more, filled);
        filled += more;
    }
}

/// Writes the buffer's elements of `size` bytes to the tensor.
///
/// # Safety
/// The space must describe a buffer, and elements outside it that nothing else is using.
pub(super) unsafe fn scatter(space: &Space<2>, size: usize) {
    let reversed = |axis: usize| {
        let Axis { len, strides: [buffer, tensor] } = space.axes.get(axis).copied().unwrap_or(ONCE);
        Axis { len, strides: [tensor, buffer] }
    };
    let (inner, outer) = (reversed(0), reversed(1));
    for position in (0..space.len()).step_by(inner.len * outer.len) {
        let [buffer, tensor] = space.addresses(position);
        // SAFETY: the plane lies within the caller's space.
        unsafe { copy_plane([tensor, buffer], inner, outer, size) };
    }
}

/// Copies operand 1 to operand 0 over two axes.
///
/// # Safety
/// The source's elements must be readable, and the target's unused by anything else.
unsafe fn copy_plane(origins: [usize; 2], inner: Axis<2>, outer: Axis<2>, size: usize) {
    // SAFETY: the caller's contract.
    unsafe {
        match size {
            1 => copy_plane_of::<u8>(origins, inner, outer),
            2 => copy_plane_of::<u16>(origins, inner, outer),
            4 => copy_plane_of::<u32>(origins, inner, outer),
            _ => copy_plane_of::<u64>(origins, inner, outer),
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
unsafe fn copy_plane_of<U: Pod>(origins: [usize; 2], inner: Axis<2>, outer: Axis<2>) {
    let size = size_of::<U>() as isize;
    let rows = (0..outer.len).map(|row| step(origins, outer.strides, row));
    let long_packed_rows = inner.strides[0] == size && inner.len >= LONG_RUN;
    // SAFETY: the caller's contract. Each slice is of elements that its stride shows contiguous.
    unsafe {
        if long_packed_rows && inner.strides[1] == 0 {
            for [to, from] in rows {
                slice_mut(to, inner.len).fill(slice::<U>(from, 1)[0]);
            }
        } else if long_packed_rows && inner.strides[1] == size {
            for [to, from] in rows {
                slice_mut(to, inner.len).copy_from_slice(slice::<U>(from, inner.len));
            }
        } else if long_packed_rows && inner.strides[1] == -size {
            for row in rows {
                let lowest = step(row, inner.strides, inner.len - 1)[1];
                let backwards = slice::<U>(lowest, inner.len).iter().rev();
                for (to, from) in slice_mut(row[0], inner.len).iter_mut().zip(backwards) {
                    *to = *from;
                }
            }
        } else if inner.strides[0] == size
            && outer.strides[1] == size
            && inner.len.min(outer.len) >= SQUARE
        {
            transpose::<U>(origins, inner, outer);
        } else if inner.len >= LONG_RUN.min(outer.len) {
            copy_singly::<U>(origins, inner, outer);
        } else {
            copy_singly::<U>(origins, outer, inner);
        }
    }
}

#[inline(always)]
unsafe fn copy_singly<U: Pod>(origins: [usize; 2], inner: Axis<2>, outer: Axis<2>) {
    for row in 0..outer.len {
        for column in 0..inner.len {
            let [to, from] = step(step(origins, outer.strides, row), inner.strides, column);
            // SAFETY: the element is one of the plane's, which the caller vouches for.
            unsafe { slice_mut(to, 1)[0] = slice::<U>(from, 1)[0] };
        }
    }
}

/// For a target that is contiguous along `inner` and a source that is along `outer`. The last
/// square on an axis overlaps the one before it.
#[inline(always)]
unsafe fn transpose<U: Pod>(origins: [usize; 2], inner: Axis<2>, outer: Axis<2>) {
    let starts = |len: usize| (0..len).step_by(SQUARE).map(move |start| start.min(len - SQUARE));
    for column in starts(inner.len) {
        for next in column + SQUARE..column + 2 * SQUARE {
            prefetch(step(origins, inner.strides, next)[1], outer.len * size_of::<U>());
        }
        for row in starts(outer.len) {
            let corner = step(step(origins, inner.strides, column), outer.strides, row);
            // SAFETY: the square lies within the plane, which the caller vouches for.
            unsafe {
                let square: [[U; SQUARE]; SQUARE] = from_fn(|i| {
                    let run = slice::<U>(step(corner, inner.strides, i)[1], SQUARE);
                    from_fn(|j| run[j])
                });
                let turned: [[U; SQUARE]; SQUARE] = from_fn(|j| square.map(|run| run[j]));
                for (j, run) in turned.iter().enumerate() {
                    slice_mut(step(corner, outer.strides, j)[0], SQUARE).copy_from_slice(run);
                }
            }
        }
    }
}
