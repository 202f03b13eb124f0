//! The part of a tally that a block holds in shared memory: a window of 32-bit digits, for every cell
//! or for the first that come. All else goes straight to the ledger.

use super::weights::{Part, Weights, Window};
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
    /// The cells of a block's group. Without hashing, samples that do not count go to the slot after them.
    pub cells: u32,
    /// A multiple of 32.
    pub slots: u32,
    /// Whether slots are dealt round the banks, as neighbouring lanes' cells are far apart.
    pub shuffles: bool,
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

    /// The digits, and the slots' owners.
    #[inline]
    pub fn words(self) -> u32 {
        self.digit_words() * self.digits + if self.hash_bits == 0 { 0 } else { self.slots }
    }
}

pub struct Held<'a, W> {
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

impl<'a, W: Weights> Held<'a, W> {
    /// What a digit of 0 is held as, so that a carry is that of an unsigned sum.
    const ZERO: u32 = if W::WIDEST == 0 { 0 } else { 1 << 31 };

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
            (first_held, plan.cells)
        } else {
            (first_cell, ledger.cells as u32)
        };
        let held = Self { plan, ledger, first_cell, base, span, first_digit, weights: PhantomData };
        let zero = |word| if word < plan.digit_words() * plan.digits { Self::ZERO } else { 0 };
        // SAFETY: the caller's contract.
        unsafe {
            thread::block_stride(plan.words() / 4)
                .for_each(|i| held.word(4 * i).cast().store([zero(4 * i); 4]));
            thread::sync_threads();
        }
        held
    }

    #[inline]
    fn word(&self, index: u32) -> Shared<u32> {
        Shared::base().byte_add(self.plan.offset).add(index)
    }

    #[inline]
    fn owner(&self, slot: u32) -> Shared<u32> {
        self.word(self.plan.digit_words() * self.plan.digits + slot)
    }

    /// It is its own inverse.
    #[inline]
    fn shuffled(slot: u32) -> u32 {
        slot ^ (slot >> 5 ^ slot >> 10) & (WARP_SIZE - 1)
    }

    /// A cell's number in this block, or `span` if it does not count. With `IS_SMALL`, every cell
    /// must be an `i32`.
    #[inline]
    pub fn local<const IS_SMALL: bool>(&self, cell: u64) -> u32 {
        match IS_SMALL {
            true => (cell as u32).wrapping_sub(self.base as u32).min(self.span),
            false => cell.wrapping_sub(self.base).min(self.span.into()) as u32,
        }
    }

    /// Adds the weights of some [`local`](Self::local) cells. `parts` gives them as the window takes
    /// them, and `terms` as the ledger does.
    ///
    /// # Safety
    /// The terms must be on the ledger's scale. Unless it `MAY_HASH`, the plan must not.
    #[inline]
    pub unsafe fn add<const N: usize, const MAY_HASH: bool>(
        &self,
        locals: [u32; N],
        parts: impl FnOnce(Window) -> [Part; N],
        terms: impl FnOnce() -> [Term; N],
    ) {
        let HeldPlan { hash_bits, digits, copy_bits, shuffles, .. } = *self.plan;
        let (mut slots, mut is_held) = (locals, [true; N]);
        // SAFETY: the caller's contract, and each word is within the window.
        unsafe {
            if MAY_HASH && hash_bits != 0 {
                slots = locals.map(|local| local.wrapping_mul(0x9e37_79b1) >> (32 - hash_bits));
                let claims =
                    |i: usize| match self.owner(slots[i]).compare_exchange(0, locals[i] + 1) {
                        Ok(_) => true,
                        Err(owner) => owner == locals[i] + 1,
                    };
                // Samples that do not count would all wait for one slot.
                is_held = from_fn(|i| locals[i] < self.span && claims(i));
            } else if shuffles {
                slots = locals.map(Self::shuffled);
            }
            let own = self.word(lane_id_1d() & ((1 << copy_bits) - 1));
            let words = slots.map(|slot| own.byte_add(slot * (4 << copy_bits)));
            if W::WIDEST == 0 {
                return (0..N).for_each(|i| match is_held[i] {
                    true => words[i].atomic_add(1),
                    false if locals[i] < self.span => {
                        self.ledger.word(locals[i].into(), 0).atomic_add(1)
                    }
                    false => {}
                });
            }
            let (first, plane) = (self.first_digit, self.plan.digit_words());
            let parts = parts(Window { first, last: first + digits - W::DIGITS });
            // A digit wraps, and the thread that wrapped it takes the carry on to the next.
            let mut rests: [i64; N] = from_fn(|i| parts[i].term.low);
            for digit in 0..W::DIGITS {
                let add = |i: usize| {
                    words[i].add((parts[i].term.digit + digit) * plane).fetch_add(rests[i] as u32)
                };
                let old: [u32; N] = from_fn(|i| if is_held[i] { add(i) } else { 0 });
                (0..N).for_each(|i| {
                    let high = if digit == 0 { parts[i].term.high } else { 0 };
                    rests[i] = ((rests[i] + i64::from(old[i])) >> 32) + high;
                });
            }
            let is_left = |i: usize| !is_held[i] | parts[i].is_outside;
            if (0..N).fold(false, |any, i| any | is_left(i) | (rests[i] as i32 != 0)) {
                let terms = terms();
                let carry = |i: usize| Term {
                    digit: first + parts[i].term.digit + W::DIGITS,
                    low: (rests[i] as i32).into(),
                    high: 0,
                };
                let left = |i: usize| if is_left(i) { terms[i] } else { carry(i) };
                match MAY_HASH {
                    true => self.add_to_ledger(locals, from_fn(left)),
                    // Then it is rare, and this takes fewer registers.
                    false => (0..N).for_each(|i| self.add_to_ledger([locals[i]], [left(i)])),
                }
            }
        }
    }

    /// The ledger's cell for a local one, if it has any.
    #[inline]
    fn in_ledger(&self, local: u32) -> Option<u64> {
        let cell = (self.base + u64::from(local)).wrapping_sub(self.first_cell);
        (local < self.span && cell < self.ledger.cells).then_some(cell)
    }

    /// The atomics of all the terms are under way before any is checked for a carry.
    #[inline]
    unsafe fn add_to_ledger<const N: usize>(&self, locals: [u32; N], terms: [Term; N]) {
        let (ledger, cells) = (self.ledger, locals.map(|local| self.in_ledger(local)));
        for part in 0..W::DIGITS - 1 {
            let amounts: [i64; N] = from_fn(|i| match part {
                _ if cells[i].is_none() | !ledger.has(terms[i].digit + part) => 0,
                0 => terms[i].low,
                _ => terms[i].high,
            });
            let (cell, word) = (|i: usize| cells[i].unwrap_or(0), |i: usize| terms[i].digit + part);
            // SAFETY: an amount is 0 unless its cell and word exist.
            unsafe {
                let add = |i: usize| ledger.word(cell(i), word(i)).fetch_add(amounts[i]);
                let old: [i64; N] = from_fn(|i| if amounts[i] == 0 { 0 } else { add(i) });
                (0..N).for_each(|i| {
                    ledger.add_to_word(
                        cell(i),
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
        let HeldPlan { slots, hash_bits, digits, copy_bits, shuffles, .. } = *self.plan;
        // SAFETY: the caller's contract, and `begin`'s. A slot that is not zero has an owner.
        unsafe {
            thread::sync_threads();
            for slot in thread::block_stride(slots) {
                let local = match hash_bits {
                    0 if shuffles => Self::shuffled(slot),
                    0 => slot,
                    _ => self.owner(slot).load().wrapping_sub(1),
                };
                let Some(cell) = self.in_ledger(local) else { continue };
                for digit in 0..digits {
                    // Each lane starts at a different copy, and so in a different bank.
                    let first = (digit * slots + slot) << copy_bits;
                    let copy =
                        |k: u32| self.word(first + ((slot + k) & ((1 << copy_bits) - 1))).load();
                    let total: i64 = (0..1 << copy_bits)
                        .map(|k| i64::from(copy(k)) - i64::from(Self::ZERO))
                        .sum();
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
