//! The shapes of results.

/// All the axes but the last.
pub fn outer(shape: &[usize]) -> &[usize] {
    shape.split_last().map_or(&[], |(_, outer)| outer)
}

/// Arbitrary if the two do not broadcast.
pub fn broadcast_shapes(x: &[usize], y: &[usize]) -> Vec<usize> {
    let len = |shape: &[usize], from_end| shape.iter().rev().nth(from_end).copied().unwrap_or(1);
    let stretched = |axis| if len(x, axis) == 1 { len(y, axis) } else { len(x, axis) };
    (0..x.len().max(y.len())).rev().map(stretched).collect()
}
