//! A histogram that takes batch after batch.

use super::quantiles::Ranks;
use super::{Histogram, HistogramOptions, check_edges, cpu, gpu};
use crate::cpu::capacity;
use crate::{BinaryOp, DType, Device, Error, Result, Tensor, ViewMut, broadcast_in_place, counts};
use std::fmt;
use twinops_kernels::histogram::binning::Binning;
use twinops_kernels::histogram::outliers::{KINDS, NAN, OVER, UNDER};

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
}

/// A histogram over a fixed range that stays on its device and takes batch after batch. However
/// the data is cut, the counts are those of one call of [`histogram`](crate::histogram()).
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
    /// An `i64` for each bin, then one for each kind of outlier.
    cells: Tensor,
    /// `None` on the CPU.
    on_gpu: Option<gpu::Accumulation>,
    /// The sum of the cells, or `None` if a failure has left part of a batch in them.
    seen: Option<i64>,
}

impl HistogramAccumulator {
    /// An empty histogram on `device`, for elements of `dtype`.
    ///
    /// # Errors
    /// If the options have no range, and as for [`histogram`](crate::histogram()).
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
        let cells =
            Tensor::unfilled(OP, device, DType::I64, &[bins.saturating_add(KINDS as usize)])?;
        let mut edges = Tensor::unfilled(OP, device, binning.bins.edge_type.dtype(), &[bins + 1])?;
        capacity::check_together(&cells, &edges)?;
        check_edges(OP, &binning)?;
        let on_gpu = match device.gpu() {
            Some(gpu) => Some(gpu::Accumulation::new(gpu, binning, &cells, edges.view_mut())?),
            None => {
                cpu::write_edges(&binning, edges.view_mut());
                None
            }
        };
        let mut accumulator = Self { dtype, binning, edges, cells, on_gpu, seen: None };
        accumulator.reset()?;
        Ok(accumulator)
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
        let counts = counts.as_ref();
        let mut accumulator = Self::new(device, dtype, options)?;
        let bins = accumulator.bins();
        if counts.shape() != [bins] {
            let rule = "there must be one count for each bin";
            return Err(Error::shapes(OP, rule, counts.shape(), &[bins]));
        }
        if !counts::DTYPES.contains(&counts.dtype()) {
            let reason = format!("the counts must be i64 or i32, not {}", counts.dtype());
            return Err(Error::invalid(OP, reason));
        }
        let mut cells = crate::cpu::zeroed_vec::<i64>(accumulator.cells.len())?;
        let in_bins = ViewMut::from_slice(&mut cells[..bins], &[bins])?;
        broadcast_in_place(BinaryOp::Add, in_bins, &counts.to_device(&Device::cpu())?)?;
        if let Some(bin) = cells.iter().position(|&count| count < 0) {
            let reason = format!("the count of bin {bin}, {}, is negative", cells[bin]);
            return Err(Error::invalid(OP, reason));
        }
        let Outliers { nan, underflow, overflow } = outliers;
        for (kind, count) in [(NAN, nan), (UNDER, underflow), (OVER, overflow)] {
            cells[bins + kind as usize] = count as i64;
        }
        let seen = cells.iter().try_fold(0, |sum, &count| total(sum, count as u64))?;
        let len = cells.len();
        accumulator.cells.view_mut().copy_from(&Tensor::from_vec(cells, &[len])?)?;
        accumulator.seen = Some(seen);
        Ok(accumulator)
    }

    /// Counts the elements of `x`, of any shape, in one pass. On a GPU this only queues the work.
    ///
    /// `x` is on the accumulator's device or on the CPU. From the CPU it is streamed through about
    /// 32 MB of pinned memory, and the call returns once the last of it is on its way.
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
        let seen = total(self.seen()?, x.len() as u64)?;
        let begun = &mut || self.seen = None;
        match &self.on_gpu {
            _ if x.is_empty() => Ok(()),
            Some(accumulation) => accumulation.add(x, self.cells.view_mut(), begun),
            None => cpu::add(x, &self.binning, self.cells.view_mut(), begun),
        }?;
        self.seen = Some(seen);
        Ok(())
    }

    /// Adds the counts of `other`, which may be on any device.
    ///
    /// # Errors
    /// If the two have different bins.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if !self.binning.is_like(&other.binning) {
            let reason =
                format!("cannot merge {other:?} into {self:?}; make both with the same options");
            return Err(Error::invalid(OP, reason));
        }
        let seen = total(self.seen()?, other.seen()? as u64)?;
        // A sum in a tensor of its own leaves the counts as they were if it fails.
        let mut sum = other.cells.to_device(self.device())?;
        broadcast_in_place(BinaryOp::Add, &mut sum, &self.cells)?;
        (self.cells, self.seen) = (sum, Some(seen));
        Ok(())
    }

    /// Sets every count to zero.
    ///
    /// # Errors
    /// If the driver fails.
    pub fn reset(&mut self) -> Result<()> {
        self.seen = None;
        match self.device().gpu() {
            // SAFETY: the cells are contiguous, and borrowed exclusively.
            Some(gpu) => unsafe { gpu.fill_zero(self.cells.address, self.cells.byte_len()) }?,
            None => drop(crate::cpu::tally::Table::cleared(self.cells.view_mut())),
        }
        self.seen = Some(0);
        Ok(())
    }

    /// A copy of the counts so far, and of the edges, on the accumulator's device.
    ///
    /// # Errors
    /// If memory is short.
    pub fn histogram(&self) -> Result<Histogram> {
        self.seen()?;
        let counts = self.cells.slice(0, ..self.bins(), 1)?.to_contiguous()?;
        Ok(Histogram { counts, edges: self.edges.to_contiguous()? })
    }

    /// The elements so far that have no bin. Waits for the device. With
    /// [`fixed_width`](HistogramOptions::fixed_width), those are only the NaNs.
    ///
    /// # Errors
    /// If a deferred check has failed.
    pub fn outliers(&self) -> Result<Outliers> {
        self.seen()?;
        Ok(Outliers::of_cells(&self.cells.slice(0, self.bins().., 1)?.to_vec()?))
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
        self.seen()?;
        let cells = self.cells.to_vec::<i64>()?;
        let (counts, outside) = cells.split_at(self.bins());
        let Outliers { underflow, overflow, .. } = Outliers::of_cells(outside);
        let ranks = Ranks::new(&self.binning, underflow, counts, overflow);
        Ok(levels.iter().map(|&level| ranks.quantile(level)).collect())
    }

    /// The device that holds the counts.
    pub fn device(&self) -> &Device {
        self.cells.device()
    }

    /// The type of the elements that it takes.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    fn bins(&self) -> usize {
        self.binning.bins.count as usize
    }

    fn seen(&self) -> Result<i64> {
        self.seen.ok_or_else(|| counts::incomplete(OP))
    }
}

/// Keeping the sum within an `i64` keeps every cell within one.
fn total(seen: i64, more: u64) -> Result<i64> {
    seen.checked_add_unsigned(more)
        .ok_or_else(|| Error::invalid(OP, "the counts would add up to more than an i64 holds"))
}

impl fmt::Debug for HistogramAccumulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([low, high], bins, dtype) = (self.binning.range(), self.bins(), self.dtype);
        write!(f, "{OP}({bins} bins of {dtype} from {low:?} to {high:?} on {})", self.device())
    }
}
