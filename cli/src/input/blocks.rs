//! Cutting a shape into blocks that are cheap to read.

use std::ops::Range;

/// The order of the files that are read together.
#[derive(Clone, Copy)]
pub enum Order {
    RowMajor,
    ColumnMajor,
    Mixed,
}

/// Blocks of at most `most` elements that cover `shape`: at least one, though it may be empty. Unless
/// the order is mixed, each is the next stretch of the file.
pub fn blocks(
    shape: &[usize],
    order: Order,
    most: usize,
) -> impl Iterator<Item = Vec<Range<usize>>> {
    let forward: Vec<_> = (0..shape.len()).collect();
    let backward: Vec<_> = forward.iter().rev().copied().collect();
    let mut extent = vec![1; shape.len()];
    let mut grow = |axes: &[usize], most: usize| {
        for &axis in axes {
            let others = extent.iter().product::<usize>() / extent[axis];
            extent[axis] = (most / others).min(shape[axis]).max(extent[axis]);
        }
    };
    let fastest_first = match order {
        Order::RowMajor => backward,
        Order::ColumnMajor => forward,
        Order::Mixed => {
            // A square has long runs in both orders.
            grow(&backward, most.isqrt());
            grow(&forward, most);
            backward
        }
    };
    grow(&fastest_first, most);
    if shape.contains(&0) {
        extent = shape.iter().map(|&len| len.max(1)).collect();
    }

    let counts: Vec<_> =
        shape.iter().zip(&extent).map(|(len, n)| len.div_ceil(*n).max(1)).collect();
    (0..counts.iter().product()).map(move |mut index: usize| {
        let mut block = vec![0..0; shape.len()];
        for &axis in &fastest_first {
            let start = index % counts[axis] * extent[axis];
            block[axis] = start..shape[axis].min(start + extent[axis]);
            index /= counts[axis];
        }
        block
    })
}

/// The stretches of a row-major array's elements that make up a block, in order.
pub fn runs(shape: &[usize], block: &[Range<usize>]) -> impl Iterator<Item = Range<usize>> {
    let cut = (0..shape.len()).rfind(|&axis| block[axis].len() < shape[axis]).unwrap_or(0);
    let len: usize = block[cut..].iter().map(Range::len).product();
    let count = if len == 0 { 0 } else { block[..cut].iter().map(Range::len).product() };
    (0..count).map(move |mut index: usize| {
        let (mut start, mut stride) = (0, 1);
        for (axis, range) in block.iter().enumerate().rev() {
            let steps = if axis < cut { range.len() } else { 1 };
            start += (range.start + index % steps) * stride;
            (index, stride) = (index / steps, stride * shape[axis]);
        }
        start..start + len
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_cover_each_element_once_and_follow_the_file() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let shape: Vec<_> = (0..random.usize(..5)).map(|_| random.usize(..6)).collect();
            let reversed: Vec<_> = shape.iter().rev().copied().collect();
            let (most, all) = (random.usize(1..40), Vec::from_iter(0..shape.iter().product()));
            let visited = |order, shape_in_file: &[usize], reverse| {
                let mut elements = Vec::new();
                for mut block in blocks(&shape, order, most) {
                    assert!(block.iter().map(Range::len).product::<usize>() <= most);
                    if reverse {
                        block.reverse();
                    }
                    elements.extend(runs(shape_in_file, &block).flatten());
                }
                elements
            };
            assert_eq!(visited(Order::RowMajor, &shape, false), all);
            assert_eq!(visited(Order::ColumnMajor, &reversed, true), all);
            let mut mixed = visited(Order::Mixed, &shape, false);
            mixed.sort_unstable();
            assert_eq!(mixed, all);
        }
    }

    #[test]
    fn mixed_orders_get_squares() {
        let first = blocks(&[1000, 1000], Order::Mixed, 100).next();
        assert_eq!(first, Some(vec![0..10, 0..10]));
    }
}
