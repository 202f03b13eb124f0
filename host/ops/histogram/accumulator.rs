//! A histogram that takes batch after batch.

use super::quantiles::Ranks;
use super::{Histogram, HistogramOptions, check_edges, cpu, gpu};
use crate::common::totals::Totals;
use crate::cpu::Usage;
use crate::{DType, Device, Error, Result, Tensor};
use std::fmt;
use twinops_kernels::ops::histogram::binning::Binning;
use twinops_kernels::ops::histogram::outliers::{KINDS, NAN, OVER, UNDER};

const OP: &str = "HistogramAccumulator";

/// The elements that a [`HistogramAccumulator`] has seen and put in no bin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outliers {
    /// NaNs.
    pub nan: u64,
    /// Elements below the first edge, negative infinity among them.
    pub underflow: u64,
    /// Elements above the last edge, positive infinity among them.
    pub overflow: u64,
}

impl Outliers {
    fn of_cells(cells: &[i64]) -> Self {
        let [nan, underflow, overflow] = [NAN, UNDER, OVER].map(|kind| cells[kind as usize] as u64);
        Self { nan, underflow, overflow }
    }

    fn cells(self) -> [u64; KINDS as usize] {
        let mut cells = [0; KINDS as usize];
        for (kind, count) in [(NAN, self.nan), (UNDER, self.underflow), (OVER, self.overflow)] {
            cells[kind as usize] = count;
        }
        cells
    }
}

/// A histogram over a fixed range that stays on its device and takes batch after batch. However
/// the data is cut, the counts are those of one call of [`histogram`](crate::histogram).
///
/// ```
/// use twinops::{DType, Device, HistogramAccumulator, HistogramOptions, View};
///
/// let options = HistogramOptions::new(4).range(0.0, 4.0);
/// let mut seen = HistogramAccumulator::new(&Device::best(), DType::F32, options)?;
/// for batch in [[0.5f32, 1.5, f32::NAN], [1.5, 3.5, 9.0]] {
///     seen.update(View::from_slice(&batch, &[3])?)?;
/// }
/// assert_eq!(seen.histogram()?.counts.to_vec::<i64>()?, [1, 2, 0, 1]);
/// assert_eq!((seen.outliers()?.nan, seen.outliers()?.overflow), (1, 1));
/// assert_eq!(seen.quantiles(&[0.5, 1.0])?, [1.75, f64::INFINITY]);
/// # Ok::<(), twinops::Error>(())
/// ```
pub struct HistogramAccumulator {
    dtype: DType,
    binning: Binning,
    edges: Tensor,
    /// A cell for each bin, then one for each kind of outlier.
    totals: Totals,
    /// `None` on the CPU.
    on_gpu: Option<gpu::Accumulation>,
}

impl HistogramAccumulator {
    /// An empty histogram on `device`, for elements of `dtype`.
    ///
    /// # Errors
    /// If the options have no range, and as for [`histogram`](crate::histogram).
    pub fn new(
        device: &Device,
        dtype: DType,
        options: impl Into<HistogramOptions>,
    ) -> Result<Self> {
        let Some(binning) = options.into().settle(OP, dtype)?.1 else {
            let reason = "the options need a range: give one, or range_of the data's min_max";
            return Err(Error::invalid(OP, reason));
        };
        let bins = binning.bins.count as usize;
        let totals =
            Totals::zeros(OP, device, &[bins.saturating_add(KINDS as usize)], Usage::Dense)?;
        let mut edges = Tensor::unfilled(OP, device, binning.bins.edge_type.dtype(), &[bins + 1])?;
        totals.cells()?.check_room_for_both(&edges)?;
        check_edges(OP, &binning)?;
        let on_gpu = match device.gpu() {
            Some(gpu) => {
                Some(gpu::Accumulation::new(gpu, binning, totals.cells()?, edges.view_mut())?)
            }
            None => {
                cpu::write_edges(&binning, edges.view_mut());
                None
            }
        };
        Ok(Self { dtype, binning, edges, totals, on_gpu })
    }

    /// Rebuilds an accumulator from its [counts](Self::histogram) and [outliers](Self::outliers),
    /// or from the sums of several workers'. `counts` is `i64` or `i32`, on any device.
    ///
    /// # Errors
    /// As for [`new`](Self::new), and unless there is a count for each bin, none is negative, and
    /// their sum fits an `i64`.
    pub fn from_counts(
        device: &Device,
        dtype: DType,
        options: impl Into<HistogramOptions>,
        counts: impl AsRef<Tensor>,
        outliers: Outliers,
    ) -> Result<Self> {
        let mut accumulator = Self::new(device, dtype, options)?;
        accumulator.totals.load(counts.as_ref(), &[accumulator.bins()], &outliers.cells())?;
        Ok(accumulator)
    }

    /// Counts the elements of `x`, of any shape, in one pass. On a GPU this only queues the work.
    ///
    /// `x` is on the accumulator's device or on the CPU. From the CPU it is streamed through about
    /// 50 MB of pinned memory, and the call returns once the last of it is on its way.
    ///
    /// # Errors
    /// If `x` is of another dtype or on another GPU, or memory is short. Should a failure come when
    /// part of `x` has been counted, every call but [`reset`](Self::reset) is refused from then on.
    pub fn update(&mut self, x: impl AsRef<Tensor>) -> Result<()> {
        let x = x.as_ref();
        if x.dtype() != self.dtype {
            let reason = format!("it was made for {}, but the batch is {}", self.dtype, x.dtype());
            return Err(Error::invalid(OP, reason));
        }
        if !x.device().is_cpu() {
            self.device().check_same(OP, x.device())?;
        }
        self.totals.add(x.len(), |cells, is_partial| match &self.on_gpu {
            _ if x.is_empty() => Ok(()),
            Some(accumulation) => accumulation.add(x, cells, &mut || *is_partial = true),
            None => cpu::add(x, &self.binning, cells, &mut || *is_partial = true),
        })
    }

    /// Adds the counts of `other`, which may be on any device.
    ///
    /// # Errors
    /// If the two have different bins, or memory is short. Nothing is added then.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if !self.binning.is_like(&other.binning) {
            let reason =
                format!("cannot merge {other:?} into {self:?}; make both with the same options");
            return Err(Error::invalid(OP, reason));
        }
        self.totals.merge(&other.totals)
    }

    /// Sets every count to zero.
    ///
    /// # Errors
    /// If the driver fails.
    pub fn reset(&mut self) -> Result<()> {
        self.totals.reset()
    }

    /// A copy of the counts so far, and of the edges, on the accumulator's device.
    ///
    /// # Errors
    /// If memory is short.
    pub fn histogram(&self) -> Result<Histogram> {
        let counts = self.totals.cells()?.slice(0, ..self.bins(), 1)?.to_contiguous()?;
        Ok(Histogram { counts, edges: self.edges.to_contiguous()? })
    }

    /// The elements so far that have no bin. Waits for the device. With
    /// [`fixed_width`](HistogramOptions::fixed_width), those are only the NaNs.
    ///
    /// # Errors
    /// If a deferred check has failed.
    pub fn outliers(&self) -> Result<Outliers> {
        Ok(Outliers::of_cells(&self.totals.cells()?.slice(0, self.bins().., 1)?.to_vec()?))
    }

    /// Estimates the quantile at each level from 0 to 1, to within a bin's width of what
    /// `numpy.nanquantile` gives for the data. Waits for the device.
    ///
    /// Elements outside the range take part, but their values are not known. A quantile that depends
    /// on one is negative infinity if that is below the range, and positive infinity if above. With
    /// no data but NaN, every quantile is NaN.
    ///
    /// # Errors
    /// If a level is not from 0 to 1, or a deferred check has failed.
    pub fn quantiles(&self, levels: &[f64]) -> Result<Vec<f64>> {
        if let Some(level) = levels.iter().find(|level| !(0.0..=1.0).contains(*level)) {
            let reason = format!("a quantile's level must be from 0 to 1, not {level}");
            return Err(Error::invalid(OP, reason));
        }
        let cells = self.totals.cells()?.to_vec::<i64>()?;
        let (counts, outside) = cells.split_at(self.bins());
        let Outliers { underflow, overflow, .. } = Outliers::of_cells(outside);
        let ranks = Ranks::new(&self.binning, underflow, counts, overflow);
        Ok(levels.iter().map(|&level| ranks.quantile(level)).collect())
    }

    /// The device that holds the counts.
    pub fn device(&self) -> &Device {
        self.totals.device()
    }

    /// The type of the elements that it takes.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    fn bins(&self) -> usize {
        self.binning.bins.count as usize
    }
}

impl fmt::Debug for HistogramAccumulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([low, high], bins, dtype) = (self.binning.range(), self.bins(), self.dtype);
        write!(f, "{OP}({bins} bins of {dtype} from {low:?} to {high:?} on {})", self.device())
    }
}
