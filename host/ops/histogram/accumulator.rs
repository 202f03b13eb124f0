//! A histogram that takes batch after batch.

use super::quantiles::Ranks;
use super::ruled::{Counting, Edges, Scale};
use super::{Histogram, HistogramOptions, check_edges, cpu, gpu};
use crate::checks::settle_deferred;
use crate::common::counts::check_weights;
use crate::common::feed::feed;
use crate::common::tally::located::Target;
use crate::common::totals::{Resident, State, Totals, lasting};
use crate::cpu::Usage;
use crate::layout::Shape;
use crate::layout::axes::Axes;
use crate::{DType, Device, Error, Result, Tensor, View};
use std::fmt;
use std::ops::RangeBounds;
use twinops_kernels::dtype::float_value;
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
    /// From those of any number of slices.
    fn of_cells(cells: &[i64]) -> Self {
        let [nan, underflow, overflow] = [NAN, UNDER, OVER].map(|kind| {
            cells.iter().skip(kind as usize).step_by(KINDS as usize).sum::<i64>() as u64
        });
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
    /// `None` if the edges were given.
    binning: Option<Binning>,
    edges: Tensor,
    axes: Axes,
    /// The shape of the slices, once a batch has shown it.
    kept: Option<Shape>,
    /// For each slice a cell for each bin, then one for each kind of outlier.
    totals: Totals,
    /// For equal bins on a GPU.
    on_gpu: Option<gpu::Accumulation>,
    /// For given edges, axes or weights. It is made when it is first needed.
    scale: Option<Scale>,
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
        Ok(Self {
            dtype,
            binning: Some(binning),
            edges,
            axes: Axes::default(),
            kept: None,
            totals,
            on_gpu,
            scale: None,
        })
    }

    /// As [`new`](Self::new), for the bins between these edges, which are on `device` or the CPU.
    ///
    /// # Errors
    /// Unless there are two or more edges on one axis, and none is NaN or below the one before.
    pub fn with_edges(device: &Device, dtype: DType, edges: impl AsRef<Tensor>) -> Result<Self> {
        let source = Edges::Listed(edges.as_ref());
        let totals = Totals::zeros(OP, device, &[source.bins(OP)? + KINDS as usize], Usage::Dense)?;
        let (scale, edges) = Scale::new(OP, device, dtype, &source, true)?;
        settle_deferred()?;
        Ok(Self {
            dtype,
            binning: None,
            edges,
            axes: Axes::default(),
            kept: None,
            totals,
            on_gpu: None,
            scale: Some(scale),
        })
    }

    /// Counts only over these axes of each batch, so that every slice on the others has a histogram. The
    /// first batch fixes the shape of those.
    ///
    /// ```
    /// use twinops::{DType, Device, HistogramAccumulator, View};
    ///
    /// let edges = View::from_slice(&[0, 1, 10], &[3])?;
    /// let mut columns = HistogramAccumulator::with_edges(&Device::best(), DType::U8, edges)?.over(0)?;
    /// columns.update(View::from_slice(&[0u8, 5, 0, 0], &[2, 2])?)?;
    /// assert_eq!(columns.histogram()?.counts.to_vec::<i64>()?, [2, 0, 1, 1]);
    /// # Ok::<(), twinops::Error>(())
    /// ```
    ///
    /// # Errors
    /// If it has counted anything yet.
    pub fn over(self, axes: impl Into<Axes>) -> Result<Self> {
        match self.totals.is_new() && self.kept.is_none() {
            true => Ok(Self { axes: axes.into().keepdims(false), ..self }),
            false => Err(Error::invalid(OP, "the axes must be given before any batch")),
        }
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
    /// 50 MB of pinned memory, and the call returns once the last of it is on its way. With
    /// [axes](Self::over) it is copied whole.
    ///
    /// # Errors
    /// If `x` is of another dtype or on another GPU, or memory is short. Should a failure come when
    /// part of `x` has been counted, every call but [`reset`](Self::reset) is refused from then on.
    pub fn update(&mut self, x: impl AsRef<Tensor>) -> Result<()> {
        let x = x.as_ref();
        let Some(binning) = self.binning.filter(|_| self.axes.are_all()) else {
            return self.take(x, None);
        };
        self.check_batch(x)?;
        self.totals.add(x.len(), |cells, is_partial| match &self.on_gpu {
            _ if x.is_empty() => Ok(()),
            Some(accumulation) => accumulation.add(x, cells, &mut || *is_partial = true),
            None => cpu::add(x, &binning, cells, &mut || *is_partial = true),
        })
    }

    /// As [`update`](Self::update), with a weight for each element. The sums stay exact over all batches
    /// and merges, and are rounded when they are read. Every batch must have weights, of one dtype. The
    /// [`outliers`](Self::outliers) still count elements, which takes a second pass.
    ///
    /// A bin takes 120 bytes more, or 576 for `f64` weights and 56 for ints.
    ///
    /// # Errors
    /// As for `update`, if the shapes differ, and after a batch with other weights or none.
    pub fn update_weighted(
        &mut self,
        x: impl AsRef<Tensor>,
        weights: impl AsRef<Tensor>,
    ) -> Result<()> {
        self.take(x.as_ref(), Some(weights.as_ref()))
    }

    fn check_batch(&self, x: &Tensor) -> Result<()> {
        if x.dtype() != self.dtype {
            let reason = format!("it was made for {}, but the batch is {}", self.dtype, x.dtype());
            return Err(Error::invalid(OP, reason));
        }
        if x.device().is_cpu() { Ok(()) } else { self.device().check_same(OP, x.device()) }
    }

    fn take(&mut self, x: &Tensor, weights: Option<&Tensor>) -> Result<()> {
        self.check_batch(x)?;
        let (device, split) = (self.device().clone(), self.axes.split(OP, x.shape())?);
        split.check_slices(OP)?;
        if let Some(weights) = weights {
            check_weights(OP, x, weights)?;
            if !weights.device().is_cpu() {
                device.check_same(OP, weights.device())?;
            }
        }
        self.shape_for(&split.kept_shape())?;
        if let (None, Some(binning)) = (&self.scale, self.binning) {
            self.scale = Some(
                lasting(&device, || {
                    Scale::new(OP, &device, self.dtype, &Edges::Equal(binning), true)
                })?
                .0,
            );
        }
        let scale = self.scale.as_ref().expect("it was made above, or with the edges");
        self.totals.add_weighted(
            x.len(),
            weights.map(Tensor::dtype),
            |mut cells, mut sums, is_partial| {
                let mut add = |x: &Tensor, weights: Option<&Tensor>| {
                    let split = &self.axes.split(OP, x.shape())?;
                    let counting = Counting {
                        coordinates: &[(x, scale)],
                        split,
                        weights: None,
                        has_outliers: true,
                    };
                    *is_partial = true;
                    counting.add_to(Target::Counts(cells.view_mut()))?;
                    sums.iter_mut().try_for_each(|sums| {
                        Counting { weights, ..counting }.add_to(Target::Running(sums))
                    })
                };
                match weights {
                    // A chunk of a batch would not hold every slice.
                    _ if !self.axes.are_all() => {
                        let weights = weights
                            .map(|weights| Resident::on(OP, &device, weights))
                            .transpose()?;
                        add(&*Resident::on(OP, &device, x)?, weights.as_deref())
                    }
                    Some(weights) => {
                        feed(&device, [x, weights], [None; 2], |[x, weights]| add(x, Some(weights)))
                    }
                    None => feed(&device, [x], [None], |[x]| add(x, None)),
                }
            },
        )
    }

    /// Makes room for slices of this shape, or refuses them if earlier ones had another.
    fn shape_for(&mut self, kept: &[usize]) -> Result<()> {
        match &self.kept {
            Some(own) if own[..] == *kept => return Ok(()),
            None if self.axes.are_all() && kept.is_empty() => return Ok(()),
            None if !self.axes.are_all() => {}
            own => {
                return Err(Error::shapes(
                    OP,
                    "all batches must agree on the axes that are kept",
                    own.as_deref().unwrap_or_default(),
                    kept,
                ));
            }
        }
        let (device, shape) = (self.device(), [kept, &[self.bins() + KINDS as usize]].concat());
        self.totals = lasting(device, || Totals::zeros(OP, device, &shape, Usage::Dense))?;
        self.kept = Some(kept.iter().copied().collect());
        Ok(())
    }

    #[doc(hidden)]
    pub fn state(&self) -> Result<State> {
        Ok(State { kept: self.kept.as_ref().map(|kept| kept.to_vec()), ..self.totals.state()? })
    }

    #[doc(hidden)]
    pub fn restore(&mut self, state: &State) -> Result<()> {
        state.kept.iter().try_for_each(|kept| self.shape_for(kept))?;
        self.totals.restore(state)
    }

    /// Some of the cells of each slice.
    fn of_each_slice<'a>(cells: &'a Tensor, part: impl RangeBounds<usize>) -> Result<View<'a>> {
        cells.slice(cells.shape().len() - 1, part, 1)
    }

    /// Adds the counts of `other`, which may be on any device.
    ///
    /// # Errors
    /// If the two have different bins or axes, or memory is short. Nothing is added then.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let listed = |of: &Self| Ok::<_, Error>((of.dtype, of.edges.dtype(), of.edges.to_bytes()?));
        let is_alike = match (&self.binning, &other.binning) {
            (Some(own), Some(others)) => own.is_like(others),
            (None, None) => listed(self)? == listed(other)?,
            _ => false,
        };
        if self.axes != other.axes {
            return Err(Error::invalid(OP, "cannot merge two that were given different axes"));
        }
        if !is_alike {
            let reason =
                format!("cannot merge {other:?} into {self:?}; make both with the same options");
            return Err(Error::invalid(OP, reason));
        }
        match &other.kept {
            None if !other.axes.are_all() => return Ok(()),
            kept => self.shape_for(kept.as_deref().unwrap_or_default())?,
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

    /// A copy of the counts so far, and of the edges, on the accumulator's device. Sums of float weights
    /// have their dtype.
    ///
    /// # Errors
    /// If memory is short.
    pub fn histogram(&self) -> Result<Histogram> {
        let sums = self
            .totals
            .sums()?
            .map(|sums| sums.rounded(sums.dtype, self.totals.shape()))
            .transpose()?;
        let counts =
            Self::of_each_slice(sums.as_ref().unwrap_or(self.totals.cells()?), ..self.bins())?
                .to_contiguous()?;
        Ok(Histogram { counts, edges: self.edges.to_contiguous()? })
    }

    /// The elements so far that have no bin. Waits for the device. With
    /// [`fixed_width`](HistogramOptions::fixed_width), those are only the NaNs.
    ///
    /// # Errors
    /// If a deferred check has failed.
    pub fn outliers(&self) -> Result<Outliers> {
        Ok(Outliers::of_cells(&Self::of_each_slice(self.totals.cells()?, self.bins()..)?.to_vec()?))
    }

    /// Estimates the quantile at each level from 0 to 1, to within a bin's width of what
    /// `numpy.nanquantile` gives for the data. Waits for the device.
    ///
    /// Elements outside the range take part, but their values are not known. A quantile that depends
    /// on one is negative infinity if that is below the range, and positive infinity if above. With
    /// no data but NaN, every quantile is NaN.
    ///
    /// # Errors
    /// If a level is not from 0 to 1, it has weights or axes, or a deferred check has failed.
    pub fn quantiles(&self, levels: &[f64]) -> Result<Vec<f64>> {
        if let Some(level) = levels.iter().find(|level| !(0.0..=1.0).contains(*level)) {
            let reason = format!("a quantile's level must be from 0 to 1, not {level}");
            return Err(Error::invalid(OP, reason));
        }
        if self.totals.sums()?.is_some() || !self.axes.are_all() {
            return Err(Error::invalid(OP, "it has no quantiles with weights or axes"));
        }
        let (cells, edges) = (self.totals.cells()?.to_vec::<i64>()?, self.edges.to_bytes()?);
        let (dtype, size) = (self.edges.dtype(), self.edges.dtype().size());
        let edge = |index: usize| {
            float_value(
                dtype,
                edges[index * size..][..size]
                    .iter()
                    .rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
            )
        };
        let (counts, outside) = cells.split_at(self.bins());
        let Outliers { underflow, overflow, .. } = Outliers::of_cells(outside);
        let ranks = Ranks::new(&edge, underflow, counts, overflow);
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
        self.edges.len() - 1
    }
}

impl fmt::Debug for HistogramAccumulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range = self.binning.map(|binning| binning.range());
        let range = range
            .map_or(format!("between given {} edges", self.edges.dtype()), |[low, high]| {
                format!("from {low:?} to {high:?}")
            });
        write!(f, "{OP}({} bins of {} {range} on {})", self.bins(), self.dtype, self.device())
    }
}
