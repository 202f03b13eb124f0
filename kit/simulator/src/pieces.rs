//! Cuts a range of bytes at the boundaries of the tables that describe them.

use std::ops::Range;

/// The index of each aligned run of `SIZE` that `range` overlaps, and the part of it overlapped.
#[inline]
pub fn pieces<const SIZE: usize>(
    mut range: Range<usize>,
) -> impl Iterator<Item = (usize, Range<usize>)> {
    std::iter::from_fn(move || {
        (range.start < range.end).then(|| {
            let (index, start) = (range.start / SIZE, range.start % SIZE);
            let len = (range.end - range.start).min(SIZE - start);
            range.start += len;
            (index, start..start + len)
        })
    })
}
