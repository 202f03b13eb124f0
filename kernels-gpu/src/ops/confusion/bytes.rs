//! [`Classes::sample`] for four samples of one byte at a time. Masks come at seven samples a cycle
//! on each multiprocessor, which leaves no time to judge them one by one.

use super::classes::Classes;

const EACH_BYTE: u32 = 0x0101_0101;
const TOP_BITS: u32 = 0x80 * EACH_BYTE;

/// The most classes for which a byte can still say "none".
pub const MAX_CLASSES: u32 = u8::MAX as u32;

/// The top bit of each byte that is not zero. The other bits mean nothing.
#[inline]
fn not_zero(word: u32) -> u32 {
    ((word & !TOP_BITS) + !TOP_BITS) | word
}

/// Makes each byte that is not zero 1.
#[inline]
pub fn to_bools(word: u32) -> u32 {
    (not_zero(word) & TOP_BITS) >> 7
}

/// Each field has its value in every byte.
#[derive(Clone, Copy)]
pub struct ByteClasses {
    count: u32,
    ignored: u32,
    /// All ones if there is no label to ignore.
    keeps_all: u32,
}

impl ByteClasses {
    /// There must be at most [`MAX_CLASSES`].
    #[inline]
    pub fn new(classes: Classes) -> Self {
        Self {
            count: classes.count * EACH_BYTE,
            ignored: classes.ignored().map_or(0, |label| (label & 0xff) as u32) * EACH_BYTE,
            keeps_all: if classes.ignored().is_none() { u32::MAX } else { 0 },
        }
    }

    /// The top bit of each byte that is no class: the carry of a subtraction from it.
    #[inline]
    fn outside(self, word: u32) -> u32 {
        let low_is_no_less = (word | TOP_BITS) - (self.count & !TOP_BITS);
        word & !self.count | (word | !self.count) & low_is_no_less
    }

    /// The rows and columns of four samples, with the number of classes and 0 for one that does not
    /// count; and a word that is not zero if one is stray.
    #[inline]
    pub fn judge(self, labels: u32, predictions: u32) -> ([u32; 2], u32) {
        let kept = not_zero(labels ^ self.ignored) | self.keeps_all;
        let outside = self.outside(labels) | self.outside(predictions);
        let dropped = (((outside | !kept) & TOP_BITS) >> 7) * 0xff;
        (
            [labels & !dropped | self.count & dropped, predictions & !dropped],
            outside & kept & TOP_BITS,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::super::classes::Sample;
    use super::*;

    #[test]
    fn every_pair_of_bytes_is_judged_as_a_single_sample_is() {
        for (count, ignored) in [
            (1, None),
            (19, Some(255)),
            (127, Some(0)),
            (128, Some(3)),
            (129, None),
            (255, Some(200)),
        ] {
            let classes = Classes::new(count, ignored);
            for [label, prediction] in (0..=u16::MAX).map(u16::to_le_bytes) {
                // Neighbours that could pass on a carry or a borrow.
                let word = |byte| u32::from_le_bytes([0, byte, 0xff, 0]);
                let (cell, strays) = ByteClasses::new(classes).judge(word(label), word(prediction));
                let found = (cell.map(|word| word >> 8 & 0xff), strays & 0xff00 != 0);
                let expected = match classes.sample(label.into(), prediction.into()) {
                    Sample::Cell { row, column } => ([row, column], false),
                    other => ([count, 0], other == Sample::Stray),
                };
                assert_eq!(found, expected, "{label}, {prediction} in {classes:?}");
            }
        }
    }
}
