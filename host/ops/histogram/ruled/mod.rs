//! Histograms with given edges, weights, slices or several dimensions. Each coordinate's edges become a
//! [`Scale`], and samples are counted by those.

mod cpu;
mod gpu;

use super::{
    HistogramOptions, Range, binning_of_nothing, check_edges, min_max_finite, range_end,
    too_many_bins,
};
use crate::common::fault::{Check, Offender};
use crate::common::tally::located::Target;
use crate::layout::axes::Split;
use crate::{DType, Device, Error, Result, Tensor, View};
use twinops_kernels::ops::histogram::binning::{Binning, Bins};
use twinops_kernels::ops::histogram::locate::Slicing;
use twinops_kernels::ops::histogram::outliers::KINDS;
use twinops_kernels::ops::histogram::ruler::{Ruler, Rulers};
use twinops_kernels::ops::histogram::ruling::{Rising, Ruling, Source, histogram_ruling_find_fall};
use twinops_runtime::global;

const MOST_BINS: usize = 1 << 30;

/// Where a coordinate's edges come from.
pub(crate) enum Edges<'a> {
    Equal(Binning),
    /// Equal bins between each slice's least and greatest element of this data.
    OfData(Bins, &'a Tensor, Box<[Tensor; 2]>),
    Listed(&'a Tensor),
}

impl<'a> Edges<'a> {
    /// The edges that these options give `x`. If they are one of `several` coordinates, which promote to that
    /// dtype, they are `numpy.histogramdd`'s. `ends` finds each slice's least and greatest element.
    pub fn of(
        op: &'static str,
        mut options: HistogramOptions,
        x: &'a Tensor,
        several: Option<DType>,
        ends: impl FnOnce() -> Result<[Tensor; 2]>,
    ) -> Result<Self> {
        let acting = match (options.range, several) {
            (Range::Given { clamp: true, .. }, Some(_)) => {
                return Err(Error::invalid(op, "it takes no fixed_width"));
            }
            // Such edges are of the range's own type.
            (Range::Given { .. }, Some(_)) => DType::F64,
            (Range::Typed(limits), Some(_)) => range_end::type_of_ends(limits),
            (Range::OfInput, Some(_)) if x.is_empty() => DType::F64,
            (Range::OfInput, Some(common)) => common,
            _ => x.dtype(),
        };
        if options.range == Range::OfFinite {
            options = options.range_of(min_max_finite(x)?);
        }
        Ok(match options.settle(op, acting)? {
            (_, Some(binning)) => Self::Equal(binning),
            (bins, None) if x.is_empty() => Self::Equal(binning_of_nothing(bins)),
            (bins, None) => Self::OfData(bins, x, ends()?.into()),
        })
    }

    pub fn bins(&self, op: &'static str) -> Result<usize> {
        let bins = match self {
            Self::Equal(Binning { bins, .. }) | Self::OfData(bins, ..) => bins.count as usize,
            Self::Listed(edges) => match edges.shape() {
                &[len] if len >= 2 => len - 1,
                shape => {
                    return Err(Error::invalid(
                        op,
                        format!("the edges must be two or more on one axis, not {shape:?}"),
                    ));
                }
            },
        };
        match bins <= MOST_BINS {
            true => Ok(bins),
            false => {
                Err(Error::invalid(op, format!("{bins} bins are past the limit of {MOST_BINS}")))
            }
        }
    }
}

impl HistogramOptions {
    /// Whether each slice would have a range of its own.
    pub(crate) fn has_no_range(self) -> bool {
        matches!(self.range, Range::OfInput | Range::OfFinite)
    }

    pub(crate) fn is_finite(self) -> bool {
        self.range == Range::OfFinite
    }
}

/// One coordinate's rulers, on a device.
pub(crate) struct Scale {
    words: Tensor,
    bins: usize,
    dtype: DType,
}

/// A scale that is being made.
struct Making<'a> {
    op: &'static str,
    ruling: Ruling,
    source: &'a Edges<'a>,
    scale: &'a Scale,
    /// Where the edges go, unless they are listed.
    edges: Option<&'a Tensor>,
}

impl Scale {
    /// The scale for elements of `dtype`, and its edges. `is_strict` is as in [`Ruling`].
    pub fn new(
        op: &'static str,
        device: &Device,
        dtype: DType,
        source: &Edges<'_>,
        is_strict: bool,
    ) -> Result<(Self, Tensor)> {
        let bins = source.bins(op)?;
        let (slices, edges, kind) = match source {
            Edges::Equal(binning) => (
                1,
                Tensor::unfilled(op, device, binning.bins.edge_type.dtype(), &[bins + 1])?,
                Source::Equal(*binning),
            ),
            Edges::OfData(of, _, ends) => {
                let edges = Tensor::unfilled(
                    op,
                    device,
                    of.edge_type.dtype(),
                    &[ends[0].shape(), &[bins + 1]].concat(),
                )?;
                (
                    ends[0].len(),
                    edges,
                    Source::OfData {
                        bins: *of,
                        ends: ends.each_ref().map(|end| end.address as u64),
                    },
                )
            }
            Edges::Listed(edges) => {
                if !edges.device().is_cpu() {
                    device.check_same(op, edges.device())?;
                }
                let copy = edges.to_device(device)?;
                let (first, dtype) = (copy.address as u64, copy.dtype());
                (1, copy, Source::Listed { first, stride: dtype.size() as i64, dtype })
            }
        };
        let words =
            Tensor::zeroed(op, device, DType::U64, &[slices, Ruler::words(bins as u32) as usize])?;
        words.check_room_for_both(&edges)?;
        if let (Edges::Equal(binning), true) = (source, is_strict) {
            check_edges(op, binning)?;
        }
        let (scale, copied) = (Self { words, bins, dtype }, Edges::Listed(&edges));
        let is_listed = matches!(source, Edges::Listed(_));
        let making = Making {
            op,
            ruling: Ruling { source: kind, is_strict, bins: bins as u32, dtype },
            source: if is_listed { &copied } else { source },
            scale: &scale,
            edges: (!is_listed).then_some(&edges),
        };
        match device.gpu() {
            Some(gpu) => gpu::make(gpu, &making),
            None => cpu::make(&making),
        }?;
        Ok((scale, edges))
    }

    fn slices(&self) -> usize {
        self.words.shape()[0]
    }

    fn rulers(&self) -> Rulers {
        let stride = if self.slices() == 1 { 0 } else { self.words.shape()[1] as u64 };
        Rulers {
            first: global(self.words.address),
            stride,
            bins: self.bins as u32,
            dtype: self.dtype,
        }
    }
}

impl Making<'_> {
    /// The error for equal bins without width, given the range if there is only one.
    fn too_many(&self, bins: Bins) -> impl Fn([f64; 2]) -> Error + Send + Sync + 'static {
        let (op, is_alone) = (self.op, self.scale.slices() == 1);
        move |range| match is_alone {
            true => too_many_bins(op, bins, range),
            false => {
                let (count, edge_type) = (bins.count, bins.edge_type.dtype());
                let reason = format!(
                    "{edge_type} cannot hold distinct, finite edges for {count} bins over the range of some slice; use fewer bins, or give a range"
                );
                Error::invalid(op, reason)
            }
        }
    }

    fn rising(&self, edges: &Tensor) -> Result<Check<Rising>> {
        let (op, [lower, upper]): (_, [Result<View<'_>>; 2]) =
            (self.op, [edges.slice(0, ..edges.len() - 1, 1), edges.slice(0, 1.., 1)]);
        Ok(Check::new(
            op,
            (Rising, &histogram_ruling_find_fall),
            [&*lower?, &*upper?],
            move |Offender { operand, position, dtype, bits }| {
                let (edge, index) =
                    (crate::copy::describe(dtype, bits, None), position[0] + operand);
                Error::invalid(
                    op,
                    format!("the edges must not fall or be NaN, but edge {index} is {edge}"),
                )
            },
        ))
    }
}

/// The samples of one call: their coordinates of one shape, each with its scale. Several have one axis.
pub(crate) struct Counting<'a> {
    pub coordinates: &'a [(&'a Tensor, &'a Scale)],
    pub split: &'a Split,
    pub weights: Option<&'a Tensor>,
    /// Whether a cell for each kind of outlier follows each slice's bins.
    pub has_outliers: bool,
}

impl Counting<'_> {
    /// Everything is on one device, and the target has the cells of every slice.
    pub fn add_to(&self, target: Target<'_>) -> Result<()> {
        match self.coordinates[0].0.device().gpu() {
            Some(gpu) => Ok(gpu::count(gpu, self, target)?),
            None => cpu::count(self, target),
        }
    }

    fn slicing(&self) -> Slicing {
        let bins: usize = self.coordinates.iter().map(|(_, scale)| scale.bins).product();
        Slicing {
            pitch: bins as u64 + if self.has_outliers { KINDS.into() } else { 0 },
            has_outliers: self.has_outliers,
        }
    }
}
