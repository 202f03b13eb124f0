//! The part of a tally that a block holds in shared memory: a window of 32-bit digits, for every cell
//! or for the first that come. All else goes straight to the ledger.

use super::weights::Weights;
use crate::exact::{Ledger, Term};
use core::array::from_fn;
use core::marker::PhantomData;
use twinops_device::warp::{WARP_SIZE, lane_id_1d};
use twinops_device::{Shared, thread};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct HeldPlan {
    /// Where in shared memory it starts: a multiple of 16.
    pub offset: u32,
    /// A multiple of 32.
    pub slots: u32,
    /// If not 0, there are `2^this` slots, and each goes to the first cell that hashes to it. A cell
    /// that is common enough to crowd the ledger is likely to come first.
    pub hash_bits: u32,
    pub digits: u32,
    /// Lanes use `2^this` copies of each digit, to keep out of each other's banks.
    pub copy_bits: u32,
}

impl HeldPlan {
    #[inline]
    fn digit_words(self) -> u32 {
        self.slots << self.copy_bits
    }

    /// The digits, a spare word for each lane, and the slots' owners.
    #[inline]
    pub fn words(self) -> u32 {
        self.digit_words() * self.digits
            + WARP_SIZE
            + if self.hash_bits == 0 { 0 } else { self.slots }
    }
}

/// With `SHUFFLES`, slots are dealt round the banks, as neighbouring lanes' cells are far apart.
pub struct Held<'a, W, const SHUFFLES: bool> {
    plan: &'a HeldPlan,
    ledger: &'a Ledger,
    /// The cell that the ledger starts with, and the one that the slots or their owners count from.
    first_cell: u64,
    base: u64,
    /// The cells from `base` on that count.
    span: u32,
    first_digit: u32,
    weights: PhantomData<W>,
}

impl<'a, W: Weights, const SHUFFLES: bool> Held<'a, W, SHUFFLES> {
    /// Without hashing, the slots are the cells from `first_held` on.
    ///
    /// # Safety
    /// The whole block must call it, and have the plan's shared memory. The window must lie within the
    /// ledger's digits, and the ledger have at most 2^31 cells.
    #[inline]
    pub unsafe fn begin(
        plan: &'a HeldPlan,
        ledger: &'a Ledger,
        first_cell: u64,
        first_held: u64,
        first_digit: u32,
    ) -> Self {
        let (base, span) = if plan.hash_bits == 0 {
            (first_held, plan.slots)
        } else {
            (first_cell, ledger.cells as u32)
        };
        let held = Self { plan, ledger, first_cell, base, span, first_digit, weights: PhantomData };
        // SAFETY: the caller's contract.
        unsafe {
            thread::block_stride(plan.words() / 4)
                .for_each(|i| held.word(4 * i).cast().store([0u32; 4]));
            thread::sync_threads();
        }
        held
    }

    #[inline]
    fn word(&self, index: u32) -> Shared<i32> {
        Shared::base().byte_add(self.plan.offset).add(index)
    }

    #[inline]
    fn spare(&self) -> u32 {
        self.plan.digit_words() * self.plan.digits
    }

    #[inline]
    fn owner(&self, slot: u32) -> Shared<u32> {
        self.word(self.spare() + WARP_SIZE + slot).cast()
    }

    /// It is its own inverse.
    #[inline]
    fn shuffled(slot: u32) -> u32 {
        if SHUFFLES { slot ^ (slot >> 5 ^ slot >> 10) & (WARP_SIZE - 1) } else { slot }
    }

    /// A cell that is neither held nor in the ledger is dropped.
    ///
    /// # Safety
    /// The terms must be on the ledger's scale.
    #[inline]
    pub unsafe fn add<const N: usize>(&self, cells: [u64; N], terms: [Term; N]) {
        let HeldPlan { hash_bits, digits, copy_bits, .. } = *self.plan;
        let counts: [bool; N] = from_fn(|i| cells[i].wrapping_sub(self.base) < self.span.into());
        let locals = cells.map(|cell| cell.wrapping_sub(self.base) as u32);
        let (mut slots, mut is_held) = (locals.map(Self::shuffled), counts);
        // SAFETY: the caller's contract. Each word is within the window, or is this lane's spare.
        unsafe {
            if hash_bits != 0 {
                (0..N).for_each(|i| {
                    slots[i] = locals[i].wrapping_mul(0x9e37_79b1) >> (32 - hash_bits);
                    is_held[i] = counts[i]
                        && match self.owner(slots[i]).compare_exchange(0, locals[i] + 1) {
                            Ok(_) => true,
                            Err(owner) => owner == locals[i] + 1,
                        };
                });
            }
            let (lane, plane) = (lane_id_1d(), self.plan.digit_words());
            let mut words: [u32; N] = from_fn(|i| {
                let digit =
                    if W::WIDEST == 0 { 0 } else { terms[i].digit.wrapping_sub(self.first_digit) };
                is_held[i] &= W::WIDEST == 0 || digit <= digits - W::DIGITS;
                let word = digit
                    .wrapping_mul(plane)
                    .wrapping_add(slots[i] << copy_bits | lane & ((1 << copy_bits) - 1));
                if is_held[i] { word } else { self.spare() + lane }
            });
            if W::WIDEST == 0 {
                (0..N).for_each(|i| self.word(words[i]).atomic_add(1));
                if hash_bits != 0 {
                    (0..N).for_each(|i| {
                        if counts[i] & !is_held[i] {
                            self.ledger.word(locals[i].into(), 0).atomic_add(1);
                        }
                    });
                }
                return;
            }
            // A digit wraps, and the thread that wrapped it takes the carry on to the next.
            let mut rests: [i64; N] = from_fn(|i| terms[i].low);
            for digit in 0..W::DIGITS {
                let old: [i32; N] = from_fn(|i| self.word(words[i]).fetch_add(rests[i] as i32));
                (0..N).for_each(|i| {
                    let high = if digit == 0 { terms[i].high } else { 0 };
                    rests[i] = ((rests[i] + i64::from(old[i]) + (1 << 31)) >> 32) + high;
                    words[i] += if is_held[i] { plane } else { 0 };
                });
            }
            if (0..N).fold(false, |any, i| {
                any | if is_held[i] { rests[i] as i32 != 0 } else { counts[i] }
            }) {
                self.add_to_ledger(
                    cells,
                    from_fn(|i| match is_held[i] {
                        true => Term {
                            digit: terms[i].digit + W::DIGITS,
                            low: (rests[i] as i32).into(),
                            high: 0,
                        },
                        false => terms[i],
                    }),
                );
            }
        }
    }

    /// The atomics of all the terms are under way before any is checked for a carry.
    #[inline]
    unsafe fn add_to_ledger<const N: usize>(&self, cells: [u64; N], terms: [Term; N]) {
        let (ledger, cells) = (self.ledger, cells.map(|cell| cell.wrapping_sub(self.first_cell)));
        for part in 0..W::DIGITS - 1 {
            let amounts: [i64; N] = from_fn(|i| match part {
                _ if cells[i] >= ledger.cells => 0,
                0 => terms[i].low,
                _ => terms[i].high,
            });
            let word = |i: usize| terms[i].digit + part;
            // SAFETY: an amount is 0 unless its cell and word exist.
            unsafe {
                let add = |i: usize| ledger.word(cells[i], word(i)).fetch_add(amounts[i]);
                let old: [i64; N] = from_fn(|i| if amounts[i] == 0 { 0 } else { add(i) });
                (0..N).for_each(|i| {
                    ledger.add_to_word(
                        cells[i],
                        word(i) + 2,
                        ledger.scale.carry(word(i), old[i], amounts[i]),
                    );
                });
            }
        }
    }

    /// Adds what is held to the ledger, and leaves the shared memory free.
    ///
    /// # Safety
    /// The whole block must call it.
    #[inline]
    pub unsafe fn finish(self) {
        let HeldPlan { slots, hash_bits, digits, copy_bits, .. } = *self.plan;
        // SAFETY: the caller's contract, and `begin`'s. A slot that is not zero has an owner.
        unsafe {
            thread::sync_threads();
            for slot in thread::block_stride(slots) {
                let local = if hash_bits == 0 {
                    Self::shuffled(slot)
                } else {
                    self.owner(slot).load().wrapping_sub(1)
                };
                let cell = (self.base + u64::from(local)).wrapping_sub(self.first_cell);
                for digit in 0..if cell < self.ledger.cells { digits } else { 0 } {
                    // Each lane starts at a different copy, and so in a different bank.
                    let first = (digit * slots + slot) << copy_bits;
                    let copy =
                        |k: u32| self.word(first + ((slot + k) & ((1 << copy_bits) - 1))).load();
                    let total: i64 = (0..1 << copy_bits).map(|k| i64::from(copy(k))).sum();
                    if W::WIDEST > 0 {
                        self.ledger.add_to_word(cell, self.first_digit + digit, total);
                    } else if total != 0 {
                        self.ledger.word(cell, 0).atomic_add(total);
                    }
                }
            }
            thread::sync_threads();
        }
    }
}
