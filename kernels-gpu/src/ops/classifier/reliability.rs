//! Counting probabilities in equal bins, with their sum in each.

use super::{Types, slot};
use crate::dtype::float_value;
use crate::tally::clear_shared;
use crate::tally::located::{Inputs, Locator, NOWHERE, VisitArgs};
use twinops_device::{Shared, kernels, thread};

/// A bin's negatives and positives, and the low and high parts of its sum, which may overlap.
pub const WORDS: u32 = 4;
/// A probability is summed as the nearest multiple of this one's reciprocal, so that no order matters.
pub const UNITS: f64 = (1u64 << 31) as f64;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bins {
    pub types: Types,
    pub count: u32,
}

impl Bins {
    /// The word that counts the sample, above its probability in units. A bin includes its upper edge.
    #[inline(always)]
    pub fn entry(&self, probability: f64, label: u32) -> u64 {
        // Adding this rounds to a whole number, and leaves it in the low bits.
        const SHIFT: f64 = (1u64 << 52) as f64;
        let scaled = probability * f64::from(self.count);
        let (nearest, units) = (scaled + SHIFT, (probability * UNITS + SHIFT).to_bits() as u32);
        let bin = (nearest.to_bits() as u32).saturating_sub((nearest - SHIFT >= scaled).into());
        match (0.0..=1.0).contains(&probability) && label < 2 {
            true => u64::from(bin * WORDS + label) << 32 | u64::from(units),
            false => NOWHERE,
        }
    }
}

impl Locator for Bins {
    const OPERANDS: usize = 2;

    #[inline]
    fn size(&self, operand: usize) -> u32 {
        self.types.size(operand)
    }

    #[inline]
    fn as_usual(&self) -> Option<Self> {
        (self.types == Types::USUAL).then_some(Self { types: Types::USUAL, ..*self })
    }

    #[inline]
    unsafe fn cells<const N: usize>(&self, inputs: &Inputs, stray: &mut bool) -> [u64; N] {
        let probabilities = inputs.decode::<N, 8, _>(0, self.types.scores, float_value);
        let labels = inputs.decode::<N, 8, _>(1, self.types.slots, slot);
        let entries = core::array::from_fn(|nth| self.entry(probabilities[nth], labels[nth]));
        (0..N).for_each(|nth| *stray |= entries[nth] == NOWHERE);
        entries
    }
}

/// The `room` is a power of two: the copies of each word, among which the lanes are shared out.
///
/// # Safety
/// As for [`VisitArgs::for_each_cell`]. `out` must have the bins' words, and a block shared memory for their copies.
unsafe fn count(args: &VisitArgs<Bins>) {
    let copies = args.room;
    let held =
        |word: u32, copy: u32| Shared::<u32>::base().add(word * copies + (copy & (copies - 1)));
    let own = |word| held(word, thread::thread_idx_x());
    // SAFETY: the caller's contract. A barrier parts the counting from the reading.
    unsafe {
        clear_shared(4 * args.out_len * copies);
        args.for_each_cell(|entry| {
            let (word, units) = ((entry >> 32) as u32, entry as u32);
            if word < args.out_len {
                own(word).atomic_add(1);
                if own(word & !1 | 2).fetch_add(units).overflowing_add(units).1 {
                    own(word | 3).atomic_add(1);
                }
            }
        });
        thread::sync_threads();
        for word in thread::block_stride(args.out_len) {
            args.out.add(word).atomic_add(
                (0..copies).map(|copy| u64::from(held(word, word + copy).load())).sum(),
            );
        }
    }
}

kernels! {
    VisitArgs<Bins>, threads = 896, resident = 1;
    classifier_reliability = count;
}
