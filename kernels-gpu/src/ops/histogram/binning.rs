//! A histogram's edges and the bin of a value, step for step as NumPy works them out.
//!
//! Values are held as `f64` and rounded to the narrower type after each operation, which gives
//! exactly what that type's own arithmetic would.

use super::outliers;
use crate::dtype::{DType, extend_int, float_value};
use crate::keys::{Extremes, KeyRange, Order};

/// The type that edges are stored in, or worked out in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub enum Precision {
    Half,
    Single,
    Double,
}

impl Precision {
    #[inline]
    pub fn dtype(self) -> DType {
        match self {
            Self::Half => DType::F16,
            Self::Single => DType::F32,
            Self::Double => DType::F64,
        }
    }

    #[inline]
    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::Half => round_to_half(value),
            Self::Single => value as f32 as f64,
            Self::Double => value,
        }
    }

    /// The bits, in this type, of a value that it holds exactly.
    #[inline]
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::Half => twinops_device::f32_to_f16(value as f32).into(),
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
        }
    }

    /// The largest relative error of a rounding, and the smallest normal number.
    #[inline]
    fn roundoff_and_smallest(self) -> (f64, f64) {
        match self {
            Self::Half => (1.0 / 2048.0, HALF_MIN_POSITIVE),
            Self::Single => (f32::EPSILON as f64 / 2.0, f32::MIN_POSITIVE as f64),
            Self::Double => (f64::EPSILON / 2.0, f64::MIN_POSITIVE),
        }
    }
}

/// Half a bin, less a margin for the rounding of the bounds themselves.
const UNDER_HALF: f64 = 0.45;
const HALF_MIN_POSITIVE: f64 = 1.0 / 16384.0;

/// Rounds once; by way of `f32` it would be twice.
#[inline]
fn round_to_half(value: f64) -> f64 {
    const OVERFLOW: f64 = 65520.0;
    const EXPONENT: u64 = 0x7ff << 52;
    let size = value.abs();
    if size >= OVERFLOW {
        return value * f64::INFINITY;
    }
    // Adding 2^42 times the value's power of two pushes out all but its 11 leading bits.
    let power = f64::from_bits(size.to_bits() & EXPONENT).max(HALF_MIN_POSITIVE);
    let push = power * (1u64 << 42) as f64;
    (size + push - push).copysign(value)
}

/// What is known of the bins before their range is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Bins {
    pub count: u64,
    pub edge_type: Precision,
    /// Whether values outside the range count in the end bins.
    pub clamp: bool,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Binning {
    pub bins: Bins,
    pub work_type: Precision,
    guess_type: Precision,
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) step: f64,
    /// What a value's guess is measured from, and divided by.
    origin: f64,
    span: f64,
    /// The outer edges.
    pub(super) first: f64,
    pub(super) last: f64,
    /// See [`Self::drift`].
    pub(super) drift: f64,
    /// The elements that are counted, unless that is all those between the outer edges.
    kept: KeyRange,
}

/// A range whose ends have dtypes of their own, from which NumPy takes the type of each step.
#[derive(Clone, Copy, Debug)]
pub struct TypedRange {
    pub low: f64,
    pub high: f64,
    pub work_type: Precision,
    pub guess_type: Precision,
    /// The exact difference of ends that are ints.
    pub int_span: Option<f64>,
}

impl Binning {
    /// Bins over a range that the caller gave.
    #[inline]
    pub fn over_range(bins: Bins, low: f64, high: f64) -> Self {
        Self::new(bins, Precision::Double, low, high)
    }

    pub fn over_typed_range(bins: Bins, range: TypedRange) -> Self {
        let TypedRange { low, high, work_type, guess_type, int_span } = range;
        let mut binning = Self::new(bins, work_type, work_type.round(low), work_type.round(high));
        (binning.guess_type, binning.origin) = (guess_type, bins.edge_type.round(low));
        binning.span = int_span.unwrap_or(binning.span);
        if work_type < bins.edge_type {
            // The quick forms work an edge out in the edge type, or in a wider one.
            binning.drift = f64::INFINITY;
        }
        binning
    }

    /// Counts exactly these elements, for ends that select others than the outer edges do.
    pub fn keeping(self, kept: KeyRange) -> Self {
        Self { kept, drift: f64::INFINITY, ..self }
    }

    /// Bins over the range of some data. If that is not finite, the edges do not increase.
    #[inline]
    pub fn over_data(bins: Bins, dtype: DType, extremes: Extremes) -> Self {
        let [min, max] = extremes.bits(dtype);
        let (low, high) = (float_value(dtype, min), float_value(dtype, max));
        let mut binning = Self::new(bins, bins.edge_type, low, high);
        if !dtype.is_float() && low != high {
            binning.span = extend_int(dtype, max).wrapping_sub(extend_int(dtype, min)) as f64;
        }
        binning
    }

    #[inline]
    fn new(bins: Bins, work_type: Precision, mut low: f64, mut high: f64) -> Self {
        let round = |value| work_type.round(value);
        if low == high {
            (low, high) = (round(low - 0.5), round(high + 0.5));
        }
        let span = round(high - low);
        let step = round(span / round(bins.count as f64));
        let last = bins.edge_type.round(high);
        let mut binning = Self {
            bins,
            work_type,
            guess_type: work_type,
            low,
            high,
            step,
            origin: 0.0,
            span,
            first: 0.0,
            last,
            drift: 0.0,
            kept: KeyRange::ALL,
        };
        binning.first = binning.edge(0);
        binning.origin = binning.first;
        binning.drift = binning.drift();
        binning
    }

    /// A bound, in bins, on how far an edge is from where real numbers would put it. Infinite or NaN
    /// where underflow or overflow would void the bound.
    #[inline]
    fn edge_error(&self) -> f64 {
        let (edge_roundoff, smallest) = self.bins.edge_type.roundoff_and_smallest();
        let (work_roundoff, work_smallest) = self.work_type.roundoff_and_smallest();
        let smallest = smallest.max(work_smallest);
        let finite = self.first.is_finite() && self.last.is_finite();
        if !(finite && self.step >= smallest && self.span * smallest < 1.0) {
            return f64::INFINITY;
        }
        let size = (self.low.abs().max(self.high.abs()) + smallest) / self.step;
        // The span, the count, the step and the product round, then the sum, in the working type;
        // and the result rounds to the edge type.
        work_roundoff * (4.0 * self.bins.count as f64 + size) + edge_roundoff * size
    }

    /// A bound, in bins, on how far `(edge(k) - first) / step` is from `k` when it is worked out in
    /// the edge type.
    #[inline]
    fn drift(&self) -> f64 {
        let (roundoff, _) = self.bins.edge_type.roundoff_and_smallest();
        // The first edge rounds too; then the subtraction, the scale and the product, with one more
        // for what is left out.
        self.edge_error() + roundoff * (self.low.abs() / self.step + 4.0 * self.bins.count as f64)
    }

    /// Whether every value lies between the two edges that flank the one its guess rounds to.
    #[inline]
    pub fn is_steady(&self) -> bool {
        self.drift < UNDER_HALF
    }

    #[inline]
    pub fn range(&self) -> [f64; 2] {
        [self.low, self.high]
    }

    /// The range's width, as NumPy works it out.
    pub fn span(&self) -> f64 {
        self.span
    }

    /// Whether both give every value the same bin, because they work it out alike.
    pub fn is_like(&self, other: &Self) -> bool {
        let edges = |binning: &Self| (binning.bins, binning.work_type, binning.range());
        let search = |b: &Self| (b.guess_type, b.origin, b.span, b.kept);
        edges(self) == edges(other) && search(self) == search(other)
    }

    /// The value that an element is binned by.
    #[inline]
    pub fn value_of(&self, dtype: DType, bits: u64) -> f64 {
        let value = float_value(dtype, bits);
        if self.kept == KeyRange::ALL || value.is_nan() {
            return value;
        }
        match Order::of(dtype).key(if dtype == DType::Bool { bits.min(1) } else { bits }) {
            key if key < self.kept.least => f64::NEG_INFINITY,
            key if key > self.kept.greatest => f64::INFINITY,
            _ => value.max(self.first).min(self.last),
        }
    }

    /// The [kind](outliers::kind) of a value that has no bin.
    #[inline]
    pub fn outlier_kind(&self, value: f64) -> u32 {
        outliers::kind(value, self.first, self.last)
    }

    /// Edge `index`, from 0 to the number of bins.
    #[inline]
    pub fn edge(&self, index: u64) -> f64 {
        if index == self.bins.count {
            return self.last;
        }
        let round = |value| self.work_type.round(value);
        self.bins.edge_type.round(round(round(round(index as f64) * self.step) + self.low))
    }

    /// Whether bin `index` has finite edges that differ.
    #[inline]
    pub fn has_width(&self, index: u64) -> bool {
        let (lower, upper) = (self.edge(index), self.edge(index + 1));
        lower < upper && lower.is_finite() && upper.is_finite()
    }

    /// Whether every bin [has width](Self::has_width). Nothing else here means much otherwise.
    pub fn edges_increase(&self) -> bool {
        // Edges are closest, in their type's spacing, at one end or the other.
        let from_both_ends = |i| self.has_width(i) && self.has_width(self.bins.count - 1 - i);
        self.edge_error() < UNDER_HALF || (0..self.bins.count.div_ceil(2)).all(from_both_ends)
    }

    /// The bin that counts `value`. It is below the number of bins even if the edges are not valid.
    #[inline]
    pub fn bin(&self, value: f64) -> Option<u64> {
        self.bin_among(value, |index| self.edge(index))
    }

    /// As [`bin`](Self::bin), for a caller with a quicker way to each [`edge`](Self::edge).
    #[inline]
    pub fn bin_among(&self, value: f64, edge: impl Fn(u64) -> f64) -> Option<u64> {
        let top = self.bins.count - 1;
        let value = match self.bins.clamp {
            true if value < self.first => self.first,
            true if value > self.last => self.last,
            _ => value,
        };
        if !(value >= self.first && value <= self.last) {
            return None;
        }
        let round = |value| self.guess_type.round(value);
        let fraction = round(self.bins.edge_type.round(value - self.origin) / self.span);
        let guess = round(fraction * round(self.bins.count as f64));
        if guess < self.bins.count as f64 + 1.0 {
            let mut bin = (guess as u64).min(top);
            bin -= u64::from(bin > 0 && value < edge(bin));
            return Some(bin + u64::from(bin < top && value >= edge(bin + 1)));
        }
        // NumPy crashes on such a guess, so the edges decide.
        let (mut bin, mut end) = (0, top);
        while bin < end {
            let middle = end - (end - bin) / 2;
            (bin, end) = if value >= edge(middle) { (middle, end) } else { (bin, middle - 1) };
        }
        Some(bin)
    }
}

#[cfg(test)]
mod tests {
    use super::round_to_half;
    use half::f16;

    #[test]
    fn rounding_to_half_is_to_nearest_even_around_every_tie() {
        for bits in 0..0x7bff_u16 {
            let [below, above] = [bits, bits + 1].map(|bits| f16::from_bits(bits).to_f64());
            let tie = (below + above) / 2.0;
            assert_eq!(round_to_half(tie.next_down()), below);
            assert_eq!(round_to_half(-tie.next_up()), -above);
            assert_eq!(round_to_half(tie), if bits % 2 == 0 { below } else { above });
        }
        assert_eq!(round_to_half(65519.9), 65504.0);
        assert_eq!(round_to_half(65520.0), f64::INFINITY);
    }
}
