//! What a block of a located tally holds in shared memory.

use twinops_device::warp::WARP_SIZE;
use twinops_kernels::tally::HeldPlan;
use twinops_runtime::Limits;

/// Digits beyond those of one term, so that weights of an ordinary spread fit the window.
const SPARE_DIGITS: usize = 2;
/// Copies matter more than a wider window up to this many, past which constant data is as quick as any.
const NEEDED_COPIES: usize = 8;
/// A word must be cleared and summed, so it has to be worth this many samples.
const SAMPLES_PER_WORD: usize = 4;
const MOST_HASHED: usize = 1 << 12;
/// The slices in a group if they lie side by side, which makes rows of a few sectors.
const MOST_INTERLEAVED: usize = 128;

#[derive(Clone, Copy)]
pub(super) struct Room {
    /// Where the tally's shared memory starts, and its words from there on.
    offset: usize,
    words: usize,
    /// The digits that one term reaches, and those of the scale.
    term_digits: usize,
    all_digits: usize,
}

impl Room {
    pub fn new(limits: &Limits, offset: usize, term_digits: u32, all_digits: u32) -> Self {
        let words = limits.shared_cells(size_of::<u32>()) - offset / size_of::<u32>();
        Self { offset, words, term_digits: term_digits as usize, all_digits: all_digits as usize }
    }

    fn fewest_digits(self) -> usize {
        (self.term_digits + SPARE_DIGITS).min(self.all_digits)
    }

    fn most_cells(self) -> usize {
        self.words / self.fewest_digits() / WARP_SIZE as usize * WARP_SIZE as usize - 1
    }

    /// How many neighbouring slices a block should take together.
    pub fn group(
        self,
        pitch: usize,
        slice_len: usize,
        is_interleaved: bool,
        threads: usize,
    ) -> usize {
        let wanted =
            if is_interleaved { MOST_INTERLEAVED } else { 1 }.max(32 * threads / slice_len);
        1 << wanted.min(self.most_cells() / pitch).max(1).ilog2()
    }

    /// For a block with that many samples in that many cells.
    pub fn plan(self, cells: usize, samples: usize) -> HeldPlan {
        let (fewest, worthwhile) = (self.fewest_digits(), samples / SAMPLES_PER_WORD);
        let plan = |slots: usize, hash_bits, digits: usize, copies: usize| HeldPlan {
            offset: self.offset as u32,
            cells: cells as u32,
            slots: slots as u32,
            shuffles: false,
            hash_bits,
            digits: digits as u32,
            copy_bits: copies.ilog2(),
        };
        if cells > self.most_cells().min(samples.max(MOST_HASHED)) {
            let slots = (self.words / (fewest + 1))
                .min(MOST_HASHED)
                .min(worthwhile)
                .max(WARP_SIZE as usize);
            return plan(1 << slots.ilog2(), slots.ilog2(), fewest, 1);
        }
        // The rest of the shared memory serves as L1 cache, which holds the loads that are in flight.
        let (slots, words) =
            ((cells + 1).next_multiple_of(WARP_SIZE as usize), worthwhile.min(self.words * 5 / 8));
        let copies =
            |digits: usize, most: usize| 1 << (words / slots / digits).clamp(1, most).ilog2();
        let digits = (words / slots / copies(fewest, NEEDED_COPIES)).clamp(fewest, self.all_digits);
        let digits = digits.min((words / slots / WARP_SIZE as usize).max(2 * fewest));
        plan(slots, 0, digits, copies(digits, WARP_SIZE as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_cells_get_every_digit_and_many_are_hashed() {
        let plan = |cells| Room::new(&Limits::H100, 16, 2, 12).plan(cells, 1 << 20);
        assert_eq!((plan(10).digits, plan(10).copy_bits), (12, 5));
        assert_eq!((plan(1000).digits, plan(1000).copy_bits, plan(1000).hash_bits), (4, 3, 0));
        assert_eq!((plan(1 << 20).slots, plan(1 << 20).hash_bits), (4096, 12));
    }
}
