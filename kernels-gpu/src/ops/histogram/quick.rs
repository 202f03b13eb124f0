//! The bin of a value without a division or a table, for edges that are
//! [steady](Binning::is_steady).
//!
//! One multiply places the value on the scale of bins, and the nearest whole number names an edge.
//! The value's bin is the one above or below that edge, so at most one edge is needed.

use super::binning::{Binning, Precision};
use super::outliers::{self, KINDS, NAN, OVER, UNDER};
use core::array::from_fn;
use core::hint::select_unpredictable as select;
use core::ops::{Add, Mul, Sub};
use twinops_device::opaque;

/// The edge type, `f32` or `f64`, that values are placed in.
pub trait EdgeFloat:
    Copy + PartialOrd + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// Adding this rounds a small positive number to a whole one, held in the low bits.
    const ROUNDER: Self;
    fn narrow(value: f64) -> Self;
    fn low_bits(self) -> u32;
    /// The same number, [opaque] so that comparisons with it are not made ahead of their branch.
    fn pinned(self) -> Self;
    /// The edge numbered `nearest`.
    fn edge(quick: &Quick<Self>, nearest: Self) -> Self;
    /// Whether a place this far `past` a whole number leaves doubt about the side of that edge.
    fn is_doubtful(past: Self, drift: Self) -> bool;
}

impl EdgeFloat for f32 {
    const ROUNDER: Self = (1 << 23) as f32;

    #[inline]
    fn narrow(value: f64) -> Self {
        value as f32
    }

    #[inline]
    fn low_bits(self) -> u32 {
        self.to_bits()
    }

    #[inline]
    fn pinned(self) -> Self {
        Self::from_bits(opaque(self.to_bits()))
    }

    #[inline]
    fn edge(quick: &Quick<f32>, nearest: f32) -> f32 {
        if quick.works_in_f32 {
            nearest * quick.step as f32 + quick.low as f32
        } else {
            (nearest as f64 * quick.step + quick.low) as f32
        }
    }

    /// Most cards are slow at `f64`, so the edge is only worked out when it has to be.
    #[inline]
    fn is_doubtful(past: f32, drift: f32) -> bool {
        past.abs() <= drift
    }
}

impl EdgeFloat for f64 {
    const ROUNDER: Self = (1u64 << 52) as f64;

    #[inline]
    fn narrow(value: f64) -> Self {
        value
    }

    #[inline]
    fn low_bits(self) -> u32 {
        self.to_bits() as u32
    }

    #[inline]
    fn pinned(self) -> Self {
        Self::from_bits(self.to_bits() >> 32 << 32 | u64::from(opaque(self.low_bits())))
    }

    #[inline]
    fn edge(quick: &Quick<f64>, nearest: f64) -> f64 {
        nearest * quick.step + quick.low
    }

    /// The edge costs no more than the test would.
    #[inline]
    fn is_doubtful(_past: f64, _drift: f64) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Quick<R> {
    first: R,
    last: R,
    scale: R,
    drift: R,
    top: u32,
    clamp: bool,
    works_in_f32: bool,
    low: f64,
    step: f64,
}

impl<R: EdgeFloat> Quick<R> {
    /// `None` unless `R` is the edge type, the edges are steady, and bins can be numbered in 31 bits.
    #[inline]
    pub fn new(binning: &Binning) -> Option<Self> {
        let bins = binning.bins;
        let fits = bins.edge_type.dtype().size() == size_of::<R>() && bins.count < 1 << 31;
        (fits && binning.is_steady()).then(|| Self {
            first: R::narrow(binning.first),
            last: R::narrow(binning.last),
            scale: R::narrow(bins.count as f64 / (binning.high - binning.low)),
            drift: R::narrow(binning.drift),
            top: bins.count as u32 - 1,
            clamp: bins.clamp,
            works_in_f32: binning.work_type == Precision::Single,
            low: binning.low,
            step: binning.step,
        })
    }

    /// The bin beside the edge that a place was `rounded` to.
    #[inline(always)]
    fn beside(&self, rounded: R, below: bool) -> u32 {
        let nearest = rounded.low_bits().wrapping_sub(R::ROUNDER.low_bits());
        nearest.wrapping_sub(below.into()).min(self.top)
    }

    /// The same as [`Binning::bin`] for each value, with the number of bins for `None`. This is the
    /// GPU's form: its few branches serve all the values at once.
    ///
    /// If a value lies outside the edges, `note` gets each one's [kind](outliers::kind), or
    /// [`KINDS`] if it has a bin.
    #[inline]
    pub fn bins<const N: usize>(&self, values: [R; N], note: impl FnOnce([u32; N])) -> [u32; N] {
        let Self { first, last, top, .. } = *self;
        let places = values.map(|value| (value - first) * self.scale);
        let rounded = places.map(|place| place + R::ROUNDER);
        let nearest = rounded.map(|rounded| rounded - R::ROUNDER);
        let doubt = (0..N)
            .fold(false, |doubt, i| doubt | R::is_doubtful(places[i] - nearest[i], self.drift));
        let bins: [u32; N] = match doubt {
            true => from_fn(|i| self.beside(rounded[i], values[i] < R::edge(self, nearest[i]))),
            false => from_fn(|i| self.beside(rounded[i], places[i] < nearest[i])),
        };
        if (0..N).fold(true, |inside, i| inside & (values[i] >= first) & (values[i] <= last)) {
            return bins;
        }
        core::hint::cold_path();
        let (first, last) = (first.pinned(), last.pinned());
        let (mut bins, mut kinds) = (bins, values.map(|value| outliers::kind(value, first, last)));
        if self.clamp {
            let kind = kinds.map(opaque);
            bins = from_fn(|i| select(kind[i] == OVER, top, select(kind[i] == UNDER, 0, bins[i])));
            kinds = kind.map(|kind| select(kind == NAN, NAN, KINDS));
        }
        note(kinds);
        from_fn(|i| select(kinds[i] == KINDS, bins[i], top + 1))
    }

    /// The CPU's form of [`bins`](Self::bins). It has no branch that depends on the value, so a loop
    /// over it becomes vector instructions.
    #[inline(always)]
    pub fn bin_or_count(&self, value: R) -> u32 {
        let inside = if value > self.first { value } else { self.first };
        let inside = if inside < self.last { inside } else { self.last };
        let rounded = (inside - self.first) * self.scale + R::ROUNDER;
        let bin = self.beside(rounded, inside < R::edge(self, rounded - R::ROUNDER));
        let counted =
            if self.clamp { value.partial_cmp(&inside).is_some() } else { value == inside };
        if counted { bin } else { self.top + 1 }
    }
}
