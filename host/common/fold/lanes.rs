//! Many folds side by side on the CPU, so that a row of elements takes vector instructions.

use crate::DType;
use crate::common::exact::Sum;
use crate::cpu::{load_sized, slice, store_sized, vectorised};
use crate::dtype::cast::convert;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::any::Any;
use std::marker::PhantomData;
use twinops_kernels::exact::{Pair, Scale, two_sum};
use twinops_kernels::fold::{Best, Fold, Folding, IntSum, Kind};
use twinops_kernels::number::{Int, Number};

pub(crate) const MOST_LANES: usize = 1024;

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
        self.folds.results(&mut self.gathered[..len]);
        for (nth, &bits) in (0..).zip(&self.gathered[..len]) {
            // SAFETY: the caller's contract.
            unsafe { store_sized(first.wrapping_add_signed(nth * stride), size, bits) };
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

impl<Bits: Number, K: Int, const SIZE: usize> Folds for Leaders<Bits, K, SIZE> {
    fn reset(&mut self, lanes: usize) {
        refill(&mut self.ranks, lanes, K::min_value());
        refill(&mut self.positions, if self.folding.gives_position() { lanes } else { 0 }, 0);
    }

    fn add(&mut self, row: &[u8], position: u64) {
        let (fold, positions) = (Best::<K, SIZE>::new(self.folding), &mut self.positions[..]);
        let pairs = self.ranks.iter_mut().zip(cast_slice::<_, Bits>(row));
        vectorised(
            #[inline(always)]
            move || {
                if positions.is_empty() {
                    return pairs
                        .for_each(|(best, bits)| *best = fold.rank(bits.to_bits()).max(*best));
                }
                for ((best, bits), first) in pairs.zip(positions) {
                    let rank = fold.rank(bits.to_bits());
                    (*first, *best) =
                        (if rank > *best { position } else { *first }, rank.max(*best));
                }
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

/// The halves of a [`Pair`] for each lane.
struct Floats {
    folding: Folding,
    highs: Vec<f64>,
    lows: Vec<f64>,
    /// What each lane's pair could not hold. Empty until one needs that.
    rests: Vec<Sum>,
    widened: Vec<f64>,
}

impl Floats {
    fn new(folding: Folding) -> Self {
        Self {
            folding,
            highs: Vec::new(),
            lows: Vec::new(),
            rests: Vec::new(),
            widened: Vec::new(),
        }
    }

    fn rest(&mut self, lane: usize) -> &mut Sum {
        self.rests.resize(self.highs.len(), Sum::of(Pair::default()));
        &mut self.rests[lane]
    }

    fn sum(&self, lane: usize) -> Sum {
        let mut sum = Sum::of(Pair { high: self.highs[lane], low: self.lows[lane] });
        self.rests
            .get(lane)
            .into_iter()
            .for_each(|rest| sum.absorb(Scale::of(self.folding.dtype), rest));
        sum
    }

    #[inline(always)]
    fn add_all<T: Pod + Into<f64>>(&mut self, terms: &[T]) {
        const GROUP: usize = 8;
        let (groups, _) = terms.as_chunks::<GROUP>();
        let mut done = 0;
        while done < terms.len() {
            let pairs = self.highs[done..]
                .as_chunks_mut::<GROUP>()
                .0
                .iter_mut()
                .zip(self.lows[done..].as_chunks_mut::<GROUP>().0);
            for ((highs, lows), terms) in pairs.zip(&groups[done / GROUP..]) {
                let (mut new_highs, mut new_lows, mut fits) = (*highs, *lows, true);
                for i in 0..GROUP {
                    let [high, error] = two_sum(highs[i], terms[i].into());
                    let [low, rest] = two_sum(lows[i], error);
                    (new_highs[i], new_lows[i], fits) = (high, low, fits & (rest == 0.0));
                }
                if !fits {
                    break;
                }
                (*highs, *lows, done) = (new_highs, new_lows, done + GROUP);
            }
            let end = terms.len().min(done + GROUP);
            (done..end).for_each(|lane| self.add_one(lane, terms[lane].into()));
            done = end;
        }
    }

    #[inline]
    fn add_one(&mut self, lane: usize, term: f64) {
        let (mut pair, scale) =
            (Pair { high: self.highs[lane], low: self.lows[lane] }, Scale::of(self.folding.dtype));
        pair.add(term, |rest| self.rest(lane).add(scale, rest));
        (self.highs[lane], self.lows[lane]) = (pair.high, pair.low);
    }
}

impl Folds for Floats {
    fn reset(&mut self, lanes: usize) {
        refill(&mut self.highs, lanes, 0.0);
        refill(&mut self.lows, lanes, 0.0);
        self.rests.clear();
    }

    fn add(&mut self, row: &[u8], _: u64) {
        let dtype = self.folding.dtype;
        if dtype == DType::F32 {
            return vectorised(
                #[inline(always)]
                || self.add_all::<f32>(cast_slice(row)),
            );
        }
        let mut widened = std::mem::take(&mut self.widened);
        if dtype != DType::F64 {
            widened.resize(row.len() / dtype.size(), 0.0);
            convert(dtype, row, &mut widened);
        }
        vectorised(
            #[inline(always)]
            || self.add_all::<f64>(if dtype == DType::F64 { cast_slice(row) } else { &widened }),
        );
        self.widened = widened;
    }

    fn merge(&mut self, other: &dyn Any) {
        let (other, scale) = (same_kind::<Self>(other), Scale::of(self.folding.dtype));
        self.add_all(&other.highs);
        self.add_all(&other.lows);
        other.rests.iter().enumerate().for_each(|(lane, rest)| self.rest(lane).absorb(scale, rest));
    }

    fn join(&mut self) {
        let (mut total, scale) = (self.sum(0), Scale::of(self.folding.dtype));
        (1..self.highs.len()).for_each(|lane| total.absorb(scale, &self.sum(lane)));
        self.reset(1);
        self.rests.push(total);
    }

    fn results(&mut self, results: &mut [u64]) {
        let Folding { dtype, result, .. } = self.folding;
        results
            .iter_mut()
            .enumerate()
            .for_each(|(lane, bits)| *bits = self.sum(lane).round(Scale::of(dtype), result));
    }
}
