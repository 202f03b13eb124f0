//! How host data is cut into chunks.

use crate::layout::{Shape, unravel};
use std::ops::Range;

/// Each input starts at a multiple of this in its landing, and long axes are cut at such multiples.
pub const ALIGNMENT: usize = 256;

/// Cuts `shape`, which is not empty, into chunks of up to `most` samples, in row-major order. A chunk
/// is the indices on each of the leading axes; the other axes are whole.
pub fn chunks(shape: Shape, most: usize) -> impl Iterator<Item = Vec<Range<usize>>> {
    let from = |axis: usize| shape[axis..].iter().product::<usize>();
    let leading = (0..shape.len()).take_while(|&axis| from(axis) > most).count();
    let (len, inner) = (from(0), from(leading));
    let fitting = most / inner;
    let step = if fitting > ALIGNMENT { fitting / ALIGNMENT * ALIGNMENT } else { fitting };
    let mut next = 0;
    std::iter::from_fn(move || {
        let first = Some(next).filter(|&first| first < len)?;
        let start = unravel(&shape[..leading], first / inner);
        let mut ranges: Vec<_> = start.into_iter().map(|index| index..index + 1).collect();
        if let Some(cut) = ranges.last_mut() {
            cut.end = shape[leading - 1].min(cut.start + step);
        }
        next += inner * ranges.last().map_or(1, Range::len);
        Some(ranges)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(shape: &[usize], most: usize) -> Vec<Vec<Range<usize>>> {
        chunks(shape.try_into().unwrap(), most).collect()
    }

    #[test]
    fn chunks_are_boxes_in_row_major_order() {
        assert_eq!(cut(&[], 1), [[]]);
        assert_eq!(cut(&[2, 3, 4], 24), [[]]);
        assert_eq!(cut(&[2, 3, 4], 9), [[0..1, 0..2], [0..1, 2..3], [1..2, 0..2], [1..2, 2..3]]);
        assert_eq!(cut(&[1, 900], 700), [[0..1, 0..512], [0..1, 512..900]]);
    }
}
