//! Hamming distance: in [`total`], between corresponding [`rows`], and between all [`pairs`] of rows.

pub mod codes;
pub mod pairs;
pub mod rows;
pub mod tile;
pub mod total;

use crate::pack::Pack;

/// The number of bits that differ.
#[inline]
pub fn distance(x: Pack, y: Pack) -> u32 {
    x.0.iter().zip(y.0).map(|(x, y)| (x ^ y).count_ones()).sum()
}
