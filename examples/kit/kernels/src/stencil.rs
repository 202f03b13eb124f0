//! A step of the heat equation on a grid, with zeros beyond its edges.

use twinops_device::{In, Out, kernel};

/// The new value of a cell, for the kernel and the twin alike.
#[inline]
pub fn relaxed(at: impl Fn(usize) -> f32, index: u32, columns: u32, len: u32) -> f32 {
    let column = index % columns;
    let at = |exists, index: u32| if exists { at(index as usize) } else { 0.0 };
    let across = at(column > 0, index.wrapping_sub(1)) + at(column + 1 < columns, index + 1);
    let above = at(index >= columns, index.wrapping_sub(columns));
    let below = at(len - index > columns, index.wrapping_add(columns));
    0.5 * at(true, index) + 0.125 * (across + (above + below))
}

#[kernel(max_threads = 256)]
pub fn relax(x: In<f32>, columns: u32, out: Out<f32>) {
    for (index, slot) in out.mine() {
        slot.set(relaxed(|index| x.at(index), index as u32, columns, x.len() as u32));
    }
}
