//! How the threads of an element-wise kernel find their elements, whatever it does with them.
//!
//! A thread takes several packs of neighbouring elements, one step apart. A step is a whole number
//! of indices on the outermost axis, so the packs lie alike in every operand and the divisions that
//! place the first serve for all.

mod operand;

pub use operand::{Access, Operand, Place, TURNED_PACKS};

use crate::kernel::Kernel;
use crate::thread;
use crate::unstable::index::{Divisor, Indexer};
use crate::unstable::pack::VECTOR_BYTES;
use core::array::from_fn;

/// The elements of a launch, in `K` operands of which the first is the output.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Elements<const K: usize> {
    pub operands: [Operand; K],
    pub offsets: Indexer<K>,
    pub len: u32,
    pub packs_per_step: Divisor,
    /// The packs that a thread takes, as a variable: ptxas unrolls a loop to a constant, and spills.
    pub packs: u32,
    /// How often a thread takes that many, in a kernel that repeats.
    pub rounds: u32,
    /// The threads that have work.
    pub threads: u32,
}

/// A kernel, and how much a thread of it takes.
pub struct Variant<Args: 'static> {
    pub kernel: &'static Kernel<Args>,
    pub pack_len: usize,
    pub packs: usize,
    /// Whether a thread can take several rounds.
    pub repeats: bool,
}

/// The packs of a thread in a kernel whose packs are whole vectors.
pub const VECTOR_PACKS: usize = 2;
/// The elements in a pack of a kernel for any layout.
pub const GENERAL_PACK_LEN: usize = 4;

/// Likewise its packs, for elements of that size.
pub const fn general_packs(size: usize) -> usize {
    match size {
        8 => 2,
        4 => 3,
        _ => TURNED_PACKS,
    }
}

impl<Args> Clone for Variant<Args> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Args> Copy for Variant<Args> {}

impl<Args> Variant<Args> {
    /// A cheap function's kernel for whole vectors, and its kernel for any layout.
    pub fn pair(
        vector: &'static Kernel<Args>,
        general: &'static Kernel<Args>,
        size: usize,
    ) -> [Self; 2] {
        [
            Self {
                kernel: vector,
                pack_len: VECTOR_BYTES / size,
                packs: VECTOR_PACKS,
                repeats: false,
            },
            Self {
                kernel: general,
                pack_len: GENERAL_PACK_LEN,
                packs: general_packs(size),
                repeats: true,
            },
        ]
    }
}

impl<const K: usize> Elements<K> {
    /// Calls `visit` with this thread's place in each operand, once for each round. No place reaches
    /// past the end.
    ///
    /// With `SCATTERS` off, no access may be scattered and the length must be a multiple of `PACK_LEN`,
    /// which leaves a kernel lean enough to run at the speed of memory. `repeats` is a constant.
    #[inline]
    pub fn for_each_round<const PACK_LEN: usize, const PACKS: usize, const SCATTERS: bool>(
        &self,
        repeats: bool,
        visit: impl Fn([Place<PACK_LEN, PACKS>; K]),
    ) {
        let thread = thread::index_1d();
        if thread >= self.threads {
            return;
        }
        let (pack_len, step) = (PACK_LEN as u32, self.packs_per_step.get() * PACK_LEN as u32);
        let (group, pack) = self.packs_per_step.div_rem(thread);
        let rounds = if repeats { self.rounds } else { 1 };
        let first = group * rounds * PACKS as u32 * step + pack * pack_len;
        let mut left = self.len - first;

        // The threads in line with a partial pack at the end take all of their elements singly.
        let ragged = !self.len.is_multiple_of(pack_len)
            && pack == self.packs_per_step.div_rem(self.len / pack_len).1;
        let scattered = self.operands.map(|Operand { access, .. }| {
            SCATTERS && (access.is_scattered() || ragged && access != Access::Constant)
        });
        let mut offsets = [self.offsets.offsets(first); PACK_LEN];
        if (0..K).fold(false, |any, k| any | scattered[k]) {
            offsets = self.offsets.run_of_offsets(first, offsets[0]);
        }
        let straddles = |k: usize| self.operands[k].access == Access::Straddling;
        let mut split = 0;
        if PACK_LEN > GENERAL_PACK_LEN && (0..K).fold(false, |any, k| any | straddles(k)) {
            offsets[1] = self.offsets.offsets(first + pack_len - 1);
            split = self.offsets.left_in_row(first).min(pack_len);
        }
        for round in 0..rounds {
            let mut lefts = [0; PACKS];
            (0..PACKS).for_each(|pack| (lefts[pack], left) = (left, left.saturating_sub(step)));
            visit(from_fn(|k| Place {
                scattered: scattered[k],
                offsets: offsets.map(|element| element[k]),
                split,
                steps: round * PACKS as u32,
                left: lefts,
            }));
        }
    }
}
