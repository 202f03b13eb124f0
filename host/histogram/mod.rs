//! Histogram: its options and argument checks.

mod cpu;
mod gpu;
mod plan;

use crate::fault::Check;
use crate::{DType, Error, Result, Tensor, ViewMut, counts};
use twinops_kernels::fault::Rule;
use twinops_kernels::histogram::binning::{Binning, Bins, Precision};

const OP: &str = "histogram";

/// The result of [`histogram`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Histogram {
    /// The `i64` count of each bin.
    pub counts: Tensor,
    /// The `bins + 1` edges: `f64` for ints and `bool`, `f32` for `bf16`, else of the input's type.
    pub edges: Tensor,
}

/// How to bin. A plain number of bins converts into this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HistogramOptions {
    bins: usize,
    range: Option<(f64, f64)>,
    clamp_outliers: bool,
    f16_as_f32: bool,
}

impl HistogramOptions {
    /// That many equal bins from the data's minimum to its maximum.
    pub fn new(bins: usize) -> Self {
        Self { bins, range: None, clamp_outliers: false, f16_as_f32: false }
    }

    /// Spreads the bins from `low` to `high`. Elements outside, and NaN, are not counted.
    #[must_use]
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), clamp_outliers: false, ..self }
    }

    /// As [`range`](Self::range), but elements outside count in the end bins, as in libnd4j's and
    /// TensorFlow's `histogram_fixed_width`. It needs `low < high`.
    #[must_use]
    #[doc(alias = "histogram_fixed_width")]
    pub fn fixed_width(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), clamp_outliers: true, ..self }
    }

    /// Whether to bin `f16` data as if it were `f32`. By default its edges are `f16`, as in NumPy,
    /// and run out at about a thousand bins.
    #[must_use]
    pub fn f16_as_f32(self, f16_as_f32: bool) -> Self {
        Self { f16_as_f32, ..self }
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
pub fn histogram(x: &Tensor, options: impl Into<HistogramOptions>) -> Result<Histogram> {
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
    x: &Tensor,
    options: impl Into<HistogramOptions>,
    counts: impl Into<ViewMut<'a>>,
) -> Result<Tensor> {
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
        if options.bins == 0 {
            return Err(Error::invalid(OP, "there must be at least one bin"));
        }
        let edge_type = match x.dtype() {
            DType::F16 if !options.f16_as_f32 => Precision::Half,
            DType::F16 | DType::BF16 | DType::F32 => Precision::Single,
            _ => Precision::Double,
        };
        let bins = Bins { count: options.bins as u64, edge_type, clamp: options.clamp_outliers };
        let range = options.range.or(x.is_empty().then_some((0.0, 1.0)));
        let binning = range.map(|(low, high)| given_binning(bins, low, high)).transpose()?;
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
        // Only now that the outputs fit in memory, as this can take a look at every edge.
        if let Some(binning) = self.binning.filter(|binning| !binning.edges_increase()) {
            return Err(too_many_bins(self.bins, binning.range()));
        }
        match device.gpu() {
            Some(gpu) => gpu::run(gpu, self, counts, edges.view_mut()),
            None => cpu::run(self, counts, edges.view_mut()),
        }?;
        Ok(edges)
    }

    /// What the data must keep to for its range to be used.
    fn finite(&self) -> Check {
        Check::new(OP, Rule::Finite, self.x, None)
    }
}

fn given_binning(bins: Bins, low: f64, high: f64) -> Result<Binning> {
    if low > high || (bins.clamp && low == high) {
        let reason = format!("the range must run upward, not from {low:?} to {high:?}");
        return Err(Error::invalid(OP, reason));
    }
    match [low, high].into_iter().find(|end| !end.is_finite()) {
        Some(value) => Err(Error::NonFiniteRange { op: OP, position: None, value }),
        None => Ok(Binning::over_range(bins, low, high)),
    }
}

fn too_many_bins(bins: Bins, [low, high]: [f64; 2]) -> Error {
    let edge_type = bins.edge_type.dtype();
    Error::TooManyBins { op: OP, bins: bins.count as usize, low, high, edge_type }
}
