//! Many folds side by side on the CPU, so that a row of elements takes vector instructions.

mod floats;

use crate::cpu::{load_sized, pieces, prefetched, slice, slice_mut, store_sized, vectorised};
use bytemuck::{cast_slice, cast_slice_mut};
use floats::Floats;
use std::any::Any;
use std::marker::PhantomData;
use twinops_kernels::fold::{Best, Fold, Folding, IntSum, Kind};
use twinops_kernels::number::{Int, Number};

pub(crate) const MOST_LANES: usize = 4096;
/// The elements of a row that stay in the first-level cache, in case they need a second look.
const BLOCK: usize = 1024;

/// The elements that are folded between two requests for memory.
const GROUP: usize = 32;
/// The extremes that a row is dealt into, so that no comparison waits for the one before.
const WAYS: usize = 16;

/// Element `i` of each row goes to lane `i`.
pub(crate) struct Lanes {
    size: usize,
    folds: Box<dyn Folds>,
    gathered: Vec<u64>,
}

/// Lanes of one kind.
trait Folds: Any + Send {
    fn reset(&mut self, lanes: usize);
    fn add(&mut self, row: &[u8], position: u64);
    /// Adds a whole row to lane 0, with the work kept in registers.
    fn add_along(&mut self, row: &[u8], position: u64);
    /// Takes in the lanes of another of this kind.
    fn merge(&mut self, other: &dyn Any);
    /// Moves everything to lane 0. An element's position is that of its row plus its lane.
    fn join(&mut self);
    /// Replaces the contents of `results` with the bits of the first lanes' results.
    fn results(&mut self, results: &mut [u64]);
}

impl Lanes {
    pub fn new(folding: Folding) -> Self {
        let folds: Box<dyn Folds> = match (folding.kind, folding.dtype.size()) {
            (Kind::Sum, _) if folding.dtype.is_float() => Box::new(Floats::new(folding)),
            (Kind::Sum, 1) => Box::new(Ints::<u8, 1>(Fold::new(folding), Vec::new(), PhantomData)),
            (Kind::Sum, 2) => Box::new(Ints::<u16, 2>(Fold::new(folding), Vec::new(), PhantomData)),
            (Kind::Sum, 4) => Box::new(Ints::<u32, 4>(Fold::new(folding), Vec::new(), PhantomData)),
            (Kind::Sum, _) => Box::new(Ints::<u64, 8>(Fold::new(folding), Vec::new(), PhantomData)),
            (_, 1) => Box::new(Leaders::<u8, i32, 1>::new(folding)),
            (_, 2) => Box::new(Leaders::<u16, i32, 2>::new(folding)),
            (_, 4) => Box::new(Leaders::<u32, i32, 4>::new(folding)),
            _ => Box::new(Leaders::<u64, i64, 8>::new(folding)),
        };
        Self { size: folding.dtype.size(), folds, gathered: Vec::new() }
    }

    /// There may be up to [`MOST_LANES`].
    pub fn reset(&mut self, lanes: usize) {
        self.folds.reset(lanes);
        self.gathered.resize(self.gathered.len().max(lanes), 0);
    }

    /// Positions must come in rising order.
    ///
    /// # Safety
    /// `len` elements of a borrowed CPU tensor, no more than the lanes, must lie `stride` apart from `first` on.
    pub unsafe fn add(&mut self, first: usize, stride: isize, len: usize, position: u64) {
        unsafe fn gather<Bits: Number>(row: &mut [u8], first: usize, stride: isize) {
            for (nth, element) in (0..).zip(cast_slice_mut::<_, Bits>(row)) {
                // SAFETY: the contract of `add`.
                *element = Bits::from_bits(unsafe {
                    load_sized(first.wrapping_add_signed(nth * stride), size_of::<Bits>())
                });
            }
        }
        let row = &mut cast_slice_mut(&mut self.gathered)[..len * self.size];
        // SAFETY: the caller's contract.
        unsafe {
            match self.size {
                size if stride == size as isize => {
                    return self.folds.add(slice(first, len * size), position);
                }
                1 => gather::<u8>(row, first, stride),
                2 => gather::<u16>(row, first, stride),
                4 => gather::<u32>(row, first, stride),
                _ => gather::<u64>(row, first, stride),
            }
        }
        self.folds.add(row, position);
    }

    /// Adds neighbouring elements to lane 0.
    ///
    /// # Safety
    /// `len` elements of a borrowed CPU tensor must lie side by side from `first` on.
    pub unsafe fn add_along(&mut self, first: usize, len: usize, position: u64) {
        for part in pieces(0..len, BLOCK) {
            // SAFETY: the caller's contract.
            let row = unsafe { slice(first + part.start * self.size, part.len() * self.size) };
            self.folds.add_along(row, position + part.start as u64);
        }
    }

    /// Both have one folding, and as many lanes.
    pub fn merge(mut self, other: Self) -> Self {
        self.folds.merge(&*other.folds);
        self
    }

    /// Moves everything to lane 0. An element's position is that of its row plus its lane.
    pub fn join(&mut self) {
        self.folds.join();
    }

    /// Writes the results of the first `len` lanes, which have `size` bytes.
    ///
    /// # Safety
    /// That many elements of a CPU tensor must lie `stride` apart from `first` on, and be this thread's.
    pub unsafe fn write(&mut self, first: usize, stride: isize, len: usize, size: usize) {
        fn narrow<Bits: Number>(results: &[u64], row: &mut [Bits]) {
            row.iter_mut().zip(results).for_each(|(own, &bits)| *own = Bits::from_bits(bits));
        }
        let results = &mut self.gathered[..len];
        self.folds.results(results);
        // SAFETY: the caller's contract.
        unsafe {
            match (size, stride) {
                (2, 2) => narrow::<u16>(results, slice_mut(first, len)),
                (4, 4) => narrow::<u32>(results, slice_mut(first, len)),
                _ => (0..).zip(results).for_each(|(nth, &mut bits)| {
                    store_sized(first.wrapping_add_signed(nth * stride), size, bits)
                }),
            }
        }
    }
}

fn refill<T: Clone>(lanes: &mut Vec<T>, len: usize, value: T) {
    lanes.clear();
    lanes.resize(len, value);
}

fn same_kind<T: 'static>(other: &dyn Any) -> &T {
    other.downcast_ref().expect("lanes merge with their own kind")
}

struct Ints<Bits, const SIZE: usize>(IntSum<SIZE>, Vec<u64>, PhantomData<Bits>);

impl<Bits: Number, const SIZE: usize> Folds for Ints<Bits, SIZE> {
    fn reset(&mut self, lanes: usize) {
        refill(&mut self.1, lanes, 0);
    }

    fn add(&mut self, row: &[u8], _: u64) {
        let (fold, pairs) = (self.0, self.1.iter_mut().zip(cast_slice::<_, Bits>(row)));
        vectorised(
            #[inline(always)]
            || pairs.for_each(|(sum, bits)| *sum = sum.wrapping_add(fold.value(bits.to_bits()))),
        );
    }

    fn add_along(&mut self, row: &[u8], _: u64) {
        let (fold, sum) = (self.0, self.1[0]);
        let values = cast_slice::<_, Bits>(row).iter().map(|bits| fold.value(bits.to_bits()));
        self.1[0] = vectorised(
            #[inline(always)]
            || values.fold(sum, u64::wrapping_add),
        );
    }

    fn merge(&mut self, other: &dyn Any) {
        self.1
            .iter_mut()
            .zip(&same_kind::<Self>(other).1)
            .for_each(|(sum, &more)| *sum = sum.wrapping_add(more));
    }

    fn join(&mut self) {
        self.1[0] = self.1.iter().copied().fold(0, u64::wrapping_add);
    }

    fn results(&mut self, results: &mut [u64]) {
        results.copy_from_slice(&self.1[..results.len()]);
    }
}

struct Leaders<Bits, K, const SIZE: usize> {
    folding: Folding,
    ranks: Vec<K>,
    /// Of each lane's first best row. Empty unless positions are wanted.
    positions: Vec<u64>,
    elements: PhantomData<Bits>,
}

impl<Bits, K, const SIZE: usize> Leaders<Bits, K, SIZE> {
    fn new(folding: Folding) -> Self {
        Self { folding, ranks: Vec::new(), positions: Vec::new(), elements: PhantomData }
    }
}

impl<Bits: Number, K: Int, const SIZE: usize> Leaders<Bits, K, SIZE> {
    fn meet(&mut self, lane: usize, rank: K, position: Option<u64>) {
        if let Some(position) =
            position.filter(|&at| (rank, self.positions[lane]) > (self.ranks[lane], at))
        {
            self.positions[lane] = position;
        }
        self.ranks[lane] = self.ranks[lane].max(rank);
    }
}

/// Three elements, among which are the least, the greatest and a NaN if there is one, so that the others
/// need no rank. They are the least and the greatest as ints, and the greatest as bits: negative floats run backwards.
#[inline(always)]
fn contenders<Bits: Int>(groups: &[[Bits; WAYS]], is_unsigned: bool) -> [Bits; 3] {
    let sign = Bits::from_bits(u64::from(!is_unsigned) << (Bits::BITS - 1));
    let (mut least, mut greatest) = ([Bits::max_value(); WAYS], [Bits::zero(); WAYS]);
    let mut highest = greatest;
    for group in prefetched::<_, WAYS>(groups.as_flattened()).0 {
        for i in 0..WAYS {
            least[i] = least[i].min(group[i] ^ sign);
            greatest[i] = greatest[i].max(group[i] ^ sign);
            highest[i] = highest[i].max(group[i]);
        }
    }
    [
        least.into_iter().fold(Bits::max_value(), Bits::min) ^ sign,
        greatest.into_iter().fold(Bits::zero(), Bits::max) ^ sign,
        highest.into_iter().fold(Bits::zero(), Bits::max),
    ]
}

impl<Bits: Int, K: Int, const SIZE: usize> Folds for Leaders<Bits, K, SIZE> {
    fn reset(&mut self, lanes: usize) {
        refill(&mut self.ranks, lanes, K::min_value());
        refill(&mut self.positions, if self.folding.gives_position() { lanes } else { 0 }, 0);
    }

    fn add(&mut self, row: &[u8], position: u64) {
        let (fold, positions) = (Best::<K, SIZE>::new(self.folding), &mut self.positions[..]);
        let elements = cast_slice::<_, Bits>(row);
        let ranks = &mut self.ranks[..elements.len()];
        vectorised(
            #[inline(always)]
            move || {
                if positions.is_empty() {
                    let ((bests, last), (groups, rest)) =
                        (ranks.as_chunks_mut::<GROUP>(), prefetched::<_, GROUP>(elements));
                    for (bests, &group) in bests.iter_mut().zip(groups) {
                        for i in 0..GROUP {
                            bests[i] = bests[i].max(fold.rank(group[i].to_bits()));
                        }
                    }
                    for (best, bits) in last.iter_mut().zip(rest) {
                        *best = fold.rank(bits.to_bits()).max(*best);
                    }
                    return;
                }
                for ((best, bits), first) in ranks.iter_mut().zip(elements).zip(positions) {
                    let rank = fold.rank(bits.to_bits());
                    (*first, *best) =
                        (if rank > *best { position } else { *first }, rank.max(*best));
                }
            },
        );
    }

    fn add_along(&mut self, row: &[u8], position: u64) {
        let (fold, elements) = (Best::<K, SIZE>::new(self.folding), cast_slice::<_, Bits>(row));
        let is_unsigned = !self.folding.dtype.is_float() && !self.folding.dtype.is_signed_int();
        vectorised(
            #[inline(always)]
            move || {
                let (groups, rest) = elements.as_chunks();
                let mut best = K::min_value();
                if SIZE == 8 {
                    // AVX2 has no extremes of 64 bits, so three cost more than a rank.
                    let mut bests = [best; WAYS];
                    for group in prefetched::<_, WAYS>(elements).0 {
                        for i in 0..WAYS {
                            bests[i] = bests[i].max(fold.rank(group[i].to_bits()));
                        }
                    }
                    best = bests.into_iter().fold(best, K::max);
                } else if !groups.is_empty() {
                    for bits in contenders(groups, is_unsigned) {
                        best = best.max(fold.rank(bits.to_bits()));
                    }
                }
                for bits in rest {
                    best = best.max(fold.rank(bits.to_bits()));
                }
                if best > self.ranks[0] && !self.positions.is_empty() {
                    let mut first = u32::MAX;
                    for (at, bits) in elements.iter().enumerate() {
                        first = first.min(if fold.rank(bits.to_bits()) == best {
                            at as u32
                        } else {
                            u32::MAX
                        });
                    }
                    self.positions[0] = position + u64::from(first);
                }
                self.ranks[0] = self.ranks[0].max(best);
            },
        );
    }

    fn merge(&mut self, other: &dyn Any) {
        let other = same_kind::<Self>(other);
        (0..self.ranks.len()).for_each(|lane| {
            self.meet(lane, other.ranks[lane], other.positions.get(lane).copied())
        });
    }

    fn join(&mut self) {
        for lane in 1..self.ranks.len() {
            self.meet(0, self.ranks[lane], self.positions.get(lane).map(|row| row + lane as u64));
        }
    }

    fn results(&mut self, results: &mut [u64]) {
        for (lane, result) in results.iter_mut().enumerate() {
            let extreme = || self.folding.extreme(Best::<K, SIZE>::key(self.ranks[lane]));
            *result = self.positions.get(lane).copied().unwrap_or_else(extreme);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{DType, Result, Tensor, argmax, argmin, astype, max, min, sum};

    /// A row's extremes come from its contenders, and a column's from every element's rank.
    #[test]
    fn rows_fold_as_columns_do() -> Result<()> {
        const SHAPE: [usize; 2] = [600, 83];
        let mut random = fastrand::Rng::with_seed(1);
        let values = [0.0, 1.0, 3.5, 200.0, 4e4, 3e9, f64::INFINITY, f64::NAN];
        let mut value = || random.choice(values).unwrap() * if random.bool() { 1.0 } else { -1.0 };
        let mut table = Vec::new();
        for row in 0..SHAPE[0] {
            let start = table.len();
            table.resize(start + SHAPE[1], value());
            (1..3).for_each(|nth| table[start + row * nth % SHAPE[1]] = value());
        }
        let table = Tensor::from_vec(table, &SHAPE)?;
        let folds: [fn(&Tensor, usize) -> Result<Tensor>; 5] = [
            |x, axis| min(x, axis),
            |x, axis| max(x, axis),
            |x, axis| argmin(x, axis),
            |x, axis| argmax(x, axis),
            |x, axis| sum(x, axis),
        ];
        let bits = |x: Tensor| {
            astype(x, DType::F64)?.to_vec().map(|x| Vec::from_iter(x.into_iter().map(f64::to_bits)))
        };
        for &dtype in DType::ALL {
            let (rows, columns) = (astype(&table, dtype)?, astype(table.permute(&[1, 0])?, dtype)?);
            for (nth, fold) in folds.iter().enumerate() {
                assert!(
                    bits(fold(&rows, 1)?)? == bits(fold(&columns, 0)?)?,
                    "fold {nth} of {dtype}"
                );
            }
        }
        Ok(())
    }
}
