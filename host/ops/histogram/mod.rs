//! Histogram: its options and argument checks.

mod accumulator;
mod cpu;
mod gpu;
mod min_max;
mod plan;
mod quantiles;
mod range_end;
pub(crate) mod ruled;

pub use accumulator::{HistogramAccumulator, Outliers};
pub use min_max::{MinMax, min_max, min_max_finite};
pub use range_end::RangeEnd;

use crate::common::counts;
use crate::common::fault::{Check, Offender};
use crate::{DType, Error, Result, Tensor, ViewMut};
use std::cmp::Ordering;
use twinops_kernels::dtype::float_value;
use twinops_kernels::ops::histogram::binning::{Binning, Bins};
use twinops_kernels::ops::histogram::fault::{Finite, histogram_find_non_finite};

pub(crate) const OP: &str = "histogram";

/// The result of [`histogram`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Histogram {
    /// The `i64` count of each bin.
    pub counts: Tensor,
    /// The `bins + 1` edges: `f64` for ints and `bool`, `f32` for `bf16`, else of the input's type.
    /// A [`typed_range`](HistogramOptions::typed_range) promotes that with its own.
    pub edges: Tensor,
}

/// How to bin. A plain number of bins converts into this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HistogramOptions {
    bins: usize,
    range: Range,
    f16_as_f32: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Range {
    OfInput,
    OfFinite,
    Given { low: f64, high: f64, clamp: bool },
    Typed([RangeEnd; 2]),
    Of(MinMax),
}

impl HistogramOptions {
    /// That many equal bins from the data's minimum to its maximum.
    pub fn new(bins: usize) -> Self {
        Self { bins, range: Range::OfInput, f16_as_f32: false }
    }

    /// Spreads the bins from `low` to `high`. Elements outside, and NaN, are not counted.
    #[must_use]
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Range::Given { low, high, clamp: false }, ..self }
    }

    /// As [`range`](Self::range), for ends that have dtypes of their own. The counts and edges are
    /// NumPy's for a range of such scalars: the edges are worked out in the type of the ends, and
    /// stored in the type that those and the data promote to.
    ///
    /// ```
    /// use twinops::{HistogramOptions, View, histogram};
    ///
    /// let x = View::from_slice(&[0.1f32, 0.2, 0.3], &[3])?;
    /// let options = HistogramOptions::new(2).typed_range(0.1f32, 0.3f32);
    /// assert_eq!(histogram(&x, options)?.counts.to_vec::<i64>()?, [2, 1]);
    /// # Ok::<(), twinops::Error>(())
    /// ```
    #[must_use]
    pub fn typed_range(self, low: impl Into<RangeEnd>, high: impl Into<RangeEnd>) -> Self {
        match [low.into(), high.into()] {
            [low, high] if low.is_plain_f64() && high.is_plain_f64() => {
                self.range(low.value(), high.value())
            }
            limits => Self { range: Range::Typed(limits), ..self },
        }
    }

    /// Takes the range from the finite elements, so that NaN and infinities are not counted and are
    /// no error. It is [`range_of`](Self::range_of) their [`min_max_finite`], and waits for that.
    #[must_use]
    pub fn finite(self) -> Self {
        Self { range: Range::OfFinite, ..self }
    }

    /// Spreads the bins as NumPy does for data with these extremes. That is not always what
    /// [`range`](Self::range) gives for the same two numbers, as NumPy then rounds differently.
    /// Elements outside, and NaN, are not counted.
    ///
    /// ```
    /// use twinops::{HistogramOptions, View, histogram, min_max};
    ///
    /// let all = View::from_slice(&[0.1f32, 0.7, 0.2, 0.4], &[4])?;
    /// let options = HistogramOptions::new(3).range_of(min_max(&all)?);
    /// let of_half = histogram(all.slice(0, 2.., 1)?, options)?;
    /// assert_eq!(of_half.edges.to_vec::<f32>()?, histogram(&all, 3)?.edges.to_vec::<f32>()?);
    /// # Ok::<(), twinops::Error>(())
    /// ```
    #[must_use]
    pub fn range_of(self, extremes: MinMax) -> Self {
        Self { range: Range::Of(extremes), ..self }
    }

    /// As [`range`](Self::range), but elements outside count in the end bins, as in libnd4j's and
    /// TensorFlow's `histogram_fixed_width`. It needs `low < high`. The edges are still NumPy's, so a
    /// value very near one may land in another bin than TensorFlow gives it.
    #[must_use]
    #[doc(alias = "histogram_fixed_width")]
    pub fn fixed_width(self, low: f64, high: f64) -> Self {
        Self { range: Range::Given { low, high, clamp: true }, ..self }
    }

    /// Whether to bin `f16` data as if it were `f32`. By default its edges are `f16`, as in NumPy,
    /// and run out at about a thousand bins.
    #[must_use]
    pub fn f16_as_f32(self, f16_as_f32: bool) -> Self {
        Self { f16_as_f32, ..self }
    }

    pub(crate) fn with_bins(self, bins: usize) -> Self {
        Self { bins, ..self }
    }

    /// The same options with the range that `x` gives them, and whether that holds all of it.
    pub(crate) fn ranged(self, x: &Tensor) -> Result<(Self, bool)> {
        match self.range {
            Range::OfInput => {
                let extremes = min_max(x)?;
                if extremes
                    .range()
                    .is_some_and(|(low, high)| !(low.is_finite() && high.is_finite()))
                {
                    // That finds the first such element.
                    histogram(x, 1).and_then(|_| x.device().synchronize())?;
                }
                Ok((self.range_of(extremes), true))
            }
            Range::OfFinite => Ok((self.range_of(min_max_finite(x)?), false)),
            _ => Ok((self, false)),
        }
    }

    /// Of options that have a range.
    pub(crate) fn binning(self, dtype: DType) -> Result<Binning> {
        let (bins, binning) = self.settle(OP, dtype)?;
        Ok(binning.unwrap_or_else(|| binning_of_nothing(bins)))
    }

    /// The bins for elements of `dtype`, and their binning unless that depends on the input. Its
    /// edges have yet to be [checked](check_edges).
    fn settle(self, op: &'static str, dtype: DType) -> Result<(Bins, Option<Binning>)> {
        if self.bins == 0 {
            return Err(Error::invalid(op, "there must be at least one bin"));
        }
        let acting = range_end::binned_as(dtype, self.f16_as_f32);
        let edge_type = range_end::float_type([Some(acting)]);
        let clamp = matches!(self.range, Range::Given { clamp: true, .. });
        let bins = Bins { count: self.bins as u64, edge_type, clamp };
        let binning = match self.range {
            Range::OfInput | Range::OfFinite => None,
            Range::Given { low, high, .. } => Some(given_binning(op, bins, low, high)?),
            Range::Typed(limits) => {
                let [low, high] = limits.map(|limit| limit.widened(self.f16_as_f32));
                if low.compare(high) == Some(Ordering::Greater) {
                    return Err(descending(op, low.value(), high.value()));
                }
                check_finite(op, (low.value(), high.value()))?;
                Some(range_end::binning(bins.count, [dtype, acting], [low, high]))
            }
            Range::Of(ends) => Some(binning_over(op, bins, dtype, ends)?),
        };
        Ok((binning.map_or(bins, |binning| binning.bins), binning))
    }
}

impl From<usize> for HistogramOptions {
    fn from(bins: usize) -> Self {
        Self::new(bins)
    }
}

/// Counts the elements of `x`, of any dtype and shape, into equal bins, exactly as
/// `numpy.histogram` does. A bin takes its lower edge, and the last its upper edge too.
///
/// ```
/// use twinops::{HistogramOptions, View, histogram};
///
/// let x = View::from_slice(&[0.5f32, 1.0, 1.5, 3.0, 9.0], &[5])?;
/// let result = histogram(&x, HistogramOptions::new(3).range(0.0, 3.0))?;
/// assert_eq!(result.counts.to_vec::<i64>()?, [1, 2, 1]);
/// assert_eq!(result.edges.to_vec::<f32>()?, [0.0, 1.0, 2.0, 3.0]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::InvalidArgument`] for no bins or a reversed range, [`Error::NonFiniteRange`] for a NaN
/// or infinity in the range (or, without one, in the data), and [`Error::TooManyBins`].
pub fn histogram(x: impl AsRef<Tensor>, options: impl Into<HistogramOptions>) -> Result<Histogram> {
    let x = x.as_ref();
    let request = Request::new(x, options.into())?;
    let mut counts = Tensor::unfilled(OP, x.device(), DType::I64, &[request.len()])?;
    let edges = request.run(counts.view_mut())?;
    Ok(Histogram { counts, edges })
}

/// As [`histogram`], but overwrites `counts`, and returns the edges. `counts` is `i64`, or `i32`
/// if `x` has too few elements to overflow that.
///
/// ```
/// use twinops::{View, ViewMut, histogram_into};
///
/// let (x, mut counts) = (View::from_slice(&[0u8, 1, 4], &[3])?, [0i32; 2]);
/// let edges = histogram_into(&x, 2, ViewMut::from_slice(&mut counts, &[2])?)?;
/// assert_eq!(counts, [2, 1]);
/// assert_eq!(edges.to_vec::<f64>()?, [0.0, 2.0, 4.0]);
/// # Ok::<(), twinops::Error>(())
/// ```
pub fn histogram_into<'a>(
    x: impl AsRef<Tensor>,
    options: impl Into<HistogramOptions>,
    counts: impl Into<ViewMut<'a>>,
) -> Result<Tensor> {
    let x = x.as_ref();
    let (request, counts) = (Request::new(x, options.into())?, counts.into());
    counts.check(OP, x.device(), counts::DTYPES, &[request.len()])?;
    counts::check_capacity(OP, &counts, x.len(), 1)?;
    counts.write_apart_from(OP, [x], |mut counts| {
        counts::fill_contiguous(OP, &mut counts, |counts| request.run(counts))
    })
}

/// A call whose arguments have been checked.
struct Request<'a> {
    x: &'a Tensor,
    bins: Bins,
    /// Valid edges, or `None` if the range is the data's, of which there is some.
    binning: Option<Binning>,
}

impl<'a> Request<'a> {
    fn new(x: &'a Tensor, options: HistogramOptions) -> Result<Self> {
        let options = match options.range {
            Range::OfFinite => options.range_of(min_max_finite(x)?),
            _ => options,
        };
        let (bins, binning) = options.settle(OP, x.dtype())?;
        let binning = binning.or_else(|| x.is_empty().then(|| binning_of_nothing(bins)));
        Ok(Self { x, bins, binning })
    }

    fn len(&self) -> usize {
        self.bins.count as usize
    }

    /// Fills `counts`, which is contiguous, and returns the edges.
    fn run(&self, counts: ViewMut<'_>) -> Result<Tensor> {
        let device = self.x.device();
        let mut edges =
            Tensor::unfilled(OP, device, self.bins.edge_type.dtype(), &[self.len() + 1])?;
        counts.check_room_for_both(&edges)?;
        self.binning.iter().try_for_each(|binning| check_edges(OP, binning))?;
        match device.gpu() {
            Some(gpu) => gpu::run(gpu, self, counts, edges.view_mut()),
            None => cpu::run(self, counts, edges.view_mut()),
        }?;
        Ok(edges)
    }
}

/// What the data must keep to for its range to be used.
fn finite(op: &'static str, x: &Tensor) -> Check<Finite> {
    let error = move |Offender { position, dtype, bits, .. }| Error::NonFiniteRange {
        op,
        position: Some(position),
        value: float_value(dtype, bits),
    };
    Check::new(op, (Finite, &histogram_find_non_finite), [x; 2], error)
}

fn given_binning(op: &'static str, bins: Bins, low: f64, high: f64) -> Result<Binning> {
    if low > high || (bins.clamp && low == high) {
        return Err(descending(op, low, high));
    }
    check_finite(op, (low, high))?;
    Ok(Binning::over_range(bins, low, high))
}

fn descending(op: &'static str, low: f64, high: f64) -> Error {
    Error::invalid(op, format!("the range must run upward, not from {low:?} to {high:?}"))
}

fn binning_over(op: &'static str, bins: Bins, dtype: DType, ends: MinMax) -> Result<Binning> {
    if ends.dtype() != dtype {
        let reason = format!("the range is of {} data, but the input is {dtype}", ends.dtype());
        return Err(Error::invalid(op, reason));
    }
    ends.range().map_or(Ok(()), |range| check_finite(op, range))?;
    let over_data = |extremes| Binning::over_data(bins, dtype, extremes);
    Ok(ends.extremes().map_or_else(|| binning_of_nothing(bins), over_data))
}

fn binning_of_nothing(bins: Bins) -> Binning {
    Binning::over_range(bins, 0.0, 1.0)
}

fn check_finite(op: &'static str, (low, high): (f64, f64)) -> Result<()> {
    match [low, high].into_iter().find(|end| !end.is_finite()) {
        Some(value) => Err(Error::NonFiniteRange { op, position: None, value }),
        None => Ok(()),
    }
}

/// This may look at every edge, so it comes after the outputs have been found to fit in memory.
fn check_edges(op: &'static str, binning: &Binning) -> Result<()> {
    match binning.edges_increase() {
        true => Ok(()),
        false => Err(too_many_bins(op, binning.bins, binning.range())),
    }
}

fn too_many_bins(op: &'static str, bins: Bins, [low, high]: [f64; 2]) -> Error {
    let edge_type = bins.edge_type.dtype();
    Error::TooManyBins { op, bins: bins.count as usize, low, high, edge_type }
}
