//! Histograms with given edges, rules, weights, densities, axes or several dimensions.

use super::BinRule;
use crate::common::counts::check_weights;
use crate::common::tally::located::{SCRATCH_BYTES, Target};
use crate::dtype::promotion::result_type;
use crate::layout::axes::{Axes, Split};
use crate::ops::histogram::OP;
use crate::ops::histogram::ruled::{Counting, Edges, Scale};
use crate::{
    DType, Error, Histogram, HistogramOptions, Result, Tensor, View, astype, histogram, max, min,
    sum,
};
use twinops_kernels::index::MAX_RANK;

/// The bins of one coordinate. These convert into it:
///
/// - a number of equal bins, or [`HistogramOptions`];
/// - a tensor of edges, on the data's device or the CPU, of which none is NaN or below the one before;
/// - a [`BinRule`], alone or paired with options, whose number of bins it replaces.
#[derive(Clone, Copy, Debug)]
pub struct Bins<'a>(Choice<'a>);

#[derive(Clone, Copy, Debug)]
enum Choice<'a> {
    Equal(HistogramOptions),
    Edges(&'a Tensor),
    Rule(BinRule, HistogramOptions),
}

macro_rules! conversions {
    ($($value:ident: $from:ty => $choice:expr;)+) => {$(
        impl<'a> From<$from> for Bins<'a> {
            fn from($value: $from) -> Self {
                Self($choice)
            }
        }
    )+};
}

conversions! {
    bins: usize => Choice::Equal(bins.into());
    options: HistogramOptions => Choice::Equal(options);
    edges: &'a Tensor => Choice::Edges(edges);
    edges: &'a View<'_> => Choice::Edges(edges);
    rule: BinRule => Choice::Rule(rule, 1.into());
    pair: (BinRule, HistogramOptions) => Choice::Rule(pair.0, pair.1);
}

/// What a histogram's bins hold. By default, the `i64` counts of all the elements.
#[derive(Clone, Debug, Default)]
pub struct CountOptions<'a> {
    weights: Option<&'a Tensor>,
    density: bool,
    axes: Axes,
}

impl<'a> CountOptions<'a> {
    /// Plain counts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sums these weights, of the samples' shape. A sum of floats is exact until it is rounded once. Ints are
    /// summed in `i64`, and wrap.
    #[must_use]
    pub fn weights(self, weights: &'a Tensor) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Whether to divide each bin by its size and by the total, which gives `f64`.
    #[must_use]
    pub fn density(self, density: bool) -> Self {
        Self { density, ..self }
    }

    /// Counts over these axes only, and gives each slice on the others its own histogram.
    #[must_use]
    pub fn over(self, axes: impl Into<Axes>) -> Self {
        Self { axes: axes.into(), ..self }
    }

    /// The counts of samples whose coordinates have these edges, and the edges. Sums of floats are `float`.
    fn count(
        &self,
        op: &'static str,
        split: &Split,
        coordinates: &[(&Tensor, Edges<'_>)],
        float: DType,
    ) -> Result<(Tensor, Vec<Tensor>)> {
        let (first, is_strict) = (coordinates[0].0, op == OP);
        let dtype = if self.weights.is_some_and(|weights| weights.dtype().is_float()) {
            float
        } else {
            DType::I64
        };
        let bins =
            coordinates.iter().map(|(_, edges)| edges.bins(op)).collect::<Result<Vec<_>>>()?;
        let mut counts = Tensor::unfilled(
            op,
            first.device(),
            dtype,
            &[&split.kept_shape()[..], &bins].concat(),
        )?;
        let scales = coordinates
            .iter()
            .map(|(x, edges)| Scale::new(op, x.device(), x.dtype(), edges, is_strict));
        let (scales, edges): (Vec<_>, Vec<_>) = scales.collect::<Result<_>>()?;
        let coordinates: Vec<_> = coordinates.iter().map(|(x, _)| *x).zip(&scales).collect();
        let counting = Counting {
            coordinates: &coordinates,
            split,
            weights: self.weights,
            has_outliers: false,
        };
        counting.add_to(Target::New(counts.view_mut(), SCRATCH_BYTES))?;
        Ok((counts, edges))
    }

    fn check_weights(&self, op: &'static str, x: &Tensor) -> Result<()> {
        self.weights.map_or(Ok(()), |weights| {
            x.device().check_same(op, weights.device())?;
            check_weights(op, x, weights)
        })
    }
}

/// As [`histogram`], with any [`Bins`] and [`CountOptions`]. Sums of float weights have their dtype.
///
/// With axes, the counts are `[kept…, bins]`. Without a range each slice then has its own edges,
/// `[kept…, bins + 1]`.
///
/// ```
/// use twinops::{CountOptions, View, histogram_with};
///
/// let x = View::from_slice(&[0.5f32, 2.0, 2.5, 7.0], &[4])?;
/// let weights = View::from_slice(&[67108864.0f32, 0.25, 0.5, 1.0], &[4])?;
/// let edges = View::from_slice(&[0, 1, 3, 10], &[4])?;
/// let sums = histogram_with(&x, &edges, CountOptions::new().weights(&weights))?.counts;
/// assert_eq!(sums.to_vec::<f32>()?, [67108864.0, 0.75, 1.0]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// As for [`histogram`], [`Error::ShapeMismatch`] for the weights, and [`Error::InvalidArgument`] for bad
/// edges or axes, for a rule with weights or axes, and for [`finite`](HistogramOptions::finite) with axes.
pub fn histogram_with<'a>(
    x: impl AsRef<Tensor>,
    bins: impl Into<Bins<'a>>,
    options: CountOptions<'_>,
) -> Result<Histogram> {
    let (x, is_whole) = (x.as_ref(), options.axes.are_all());
    let (split, is_plain) =
        (options.axes.split(OP, x.shape())?, is_whole && options.weights.is_none());
    split.check_slices(OP)?;
    options.check_weights(OP, x)?;
    let count = |edges| {
        let float = options.weights.map_or(DType::F64, Tensor::dtype);
        options
            .count(OP, &split, &[(x, edges)], float)
            .map(|(counts, mut edges)| Histogram { counts, edges: edges.remove(0) })
    };
    let mut result = match bins.into().0 {
        Choice::Equal(equal) if is_plain => histogram(x, equal)?,
        Choice::Rule(rule, equal) if is_plain => histogram(x, rule.apply(equal, x)?)?,
        Choice::Rule(..) => {
            return Err(Error::invalid(OP, "a rule for bins takes no weights and no axes"));
        }
        Choice::Equal(equal) if equal.is_finite() && !is_whole => {
            return Err(Error::invalid(OP, "the option finite takes no axes; give a range"));
        }
        Choice::Equal(equal) => {
            let axes = options.axes.clone().keepdims(false);
            let mut result = count(Edges::of(OP, equal, x, None, || {
                Ok([min(x, axes.clone())?, max(x, axes)?])
            })?)?;
            if equal.has_no_range() && x.is_empty() {
                result.edges = result
                    .edges
                    .broadcast_to(&[&split.kept_shape()[..], result.edges.shape()].concat())?
                    .to_contiguous()?;
            }
            result
        }
        Choice::Edges(edges) => count(Edges::Listed(edges))?,
    };
    if options.density {
        result.counts = result.density()?;
    }
    Ok(result)
}

/// The number of bins that a rule chooses, found without making them.
pub fn bins_by_rule(rule: BinRule, options: HistogramOptions, x: &Tensor) -> Result<usize> {
    Ok(rule.apply(options, x)?.binning(x.dtype())?.bins.count as usize)
}

impl Histogram {
    /// Each count over its bin's width and its slice's total, as `f64`.
    ///
    /// # Errors
    /// If memory is short.
    pub fn density(&self) -> Result<Tensor> {
        let last = self.counts.shape().len().saturating_sub(1);
        let total = sum(&self.counts, Axes::from(last).keepdims(true))?;
        (astype(&self.counts, DType::F64)? / widths(&self.edges)?)? / total
    }
}

/// Along the last axis.
fn widths(edges: &Tensor) -> Result<Tensor> {
    if !edges.dtype().is_float() && edges.dtype().size() < 8 {
        return widths(&astype(edges, DType::I64)?);
    }
    let axis = edges.shape().len().saturating_sub(1);
    let upper = edges.slice(axis, 1.., 1)?;
    &upper - edges.slice(axis, ..upper.shape()[axis], 1)?
}

/// The result of [`histogramdd`].
#[derive(Debug)]
#[non_exhaustive]
pub struct JointHistogram {
    /// An axis for each coordinate. They are `i64`, or `f64` with float weights or as a density.
    pub counts: Tensor,
    /// Those of each coordinate.
    pub edges: Vec<Tensor>,
}

/// Counts samples of 1 to 8 coordinates, as `numpy.histogramdd` does. Each coordinate is a tensor of one
/// axis, such as a column of a table, and has its own [`Bins`].
///
/// # Errors
/// As for [`histogram_with`], except that equal bins need no width. It takes no rules and no axes.
pub fn histogramdd(
    coordinates: &[(&Tensor, Bins<'_>)],
    options: CountOptions<'_>,
) -> Result<JointHistogram> {
    joint("histogramdd", coordinates, options)
}

/// [`histogramdd`] of two coordinates.
///
/// ```
/// use twinops::{CountOptions, View, histogram2d};
///
/// let (x, y) = (View::from_slice(&[0, 0, 9], &[3])?, View::from_slice(&[0.0, 1.0, 1.0], &[3])?);
/// assert_eq!(histogram2d(&x, &y, [2, 2], CountOptions::new())?.counts.to_vec::<i64>()?, [1, 1, 0, 1]);
/// # Ok::<(), twinops::Error>(())
/// ```
pub fn histogram2d<'a>(
    x: impl AsRef<Tensor>,
    y: impl AsRef<Tensor>,
    bins: [impl Into<Bins<'a>>; 2],
    options: CountOptions<'_>,
) -> Result<JointHistogram> {
    let [x_bins, y_bins] = bins.map(Into::into);
    joint("histogram2d", &[(x.as_ref(), x_bins), (y.as_ref(), y_bins)], options)
}

fn joint(
    op: &'static str,
    coordinates: &[(&Tensor, Bins<'_>)],
    options: CountOptions<'_>,
) -> Result<JointHistogram> {
    let dimensions = coordinates.len();
    if !(1..=MAX_RANK).contains(&dimensions) {
        return Err(Error::invalid(
            op,
            format!("there must be 1 to {MAX_RANK} coordinates, not {dimensions}"),
        ));
    }
    if !options.axes.are_all() {
        return Err(Error::invalid(op, "it takes no axes"));
    }
    let (first, mut common) = (coordinates[0].0, DType::Bool);
    for (x, _) in coordinates {
        first.device().check_same(op, x.device())?;
        if x.shape().len() != 1 || x.shape() != first.shape() {
            return Err(Error::shapes(
                op,
                "the coordinates must have one axis, of one length",
                first.shape(),
                x.shape(),
            ));
        }
        common = result_type(common, x.dtype());
    }
    options.check_weights(op, first)?;
    let with_edges = coordinates.iter().map(|&(x, Bins(choice))| match choice {
        Choice::Equal(equal) => {
            Ok((x, Edges::of(op, equal, x, Some(common), || Ok([min(x, ..)?, max(x, ..)?]))?))
        }
        Choice::Edges(edges) => Ok((x, Edges::Listed(edges))),
        Choice::Rule(..) => Err(Error::invalid(op, "it takes no rule for bins")),
    });
    let with_edges = with_edges.collect::<Result<Vec<_>>>()?;
    let (mut counts, edges) =
        options.count(op, &Split::new(op, first.shape(), None)?, &with_edges, DType::F64)?;
    if options.density {
        let total = sum(&counts, ..)?;
        counts = astype(counts, DType::F64)?;
        for (axis, edges) in edges.iter().enumerate() {
            let shape = [&[edges.len() - 1][..], &[1; MAX_RANK][axis + 1..dimensions]].concat();
            counts = (counts / widths(edges)?.reshape(&shape)?)?;
        }
        counts = (counts / total)?;
    }
    Ok(JointHistogram { counts, edges })
}
