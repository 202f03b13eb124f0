//! The distribution of activations or weights, counted in one pass and with no range.

mod clipping;
mod distribution;

pub use clipping::Clipping;

use crate::common::code_table::{CodeTable, SparseCounts};
use crate::common::tally::located::{Input, Kernels, Samples, Target};
use crate::common::totals::Resident;
use crate::cpu::vectorised_for;
use crate::layout::axes::Split;
use crate::{DType, Device, Error, Result, Tensor};
use distribution::Distribution;
use twinops_kernels::ops::calibration::{Rounding, calibration_count, calibration_count_paged};

const OP: &str = "QuantileAccumulator";
const MOST_QUANTILES: usize = 1 << 26;

/// Quantiles and clipping thresholds of all its batches, with no range given beforehand. Nothing depends on
/// the batches' order or split, or on the device.
///
/// Elements of up to 16 bits are counted exactly. Wider ones are rounded first, as
/// [`relative_error`](Self::relative_error) says. NaNs and infinities are counted apart. A table takes 512 KB
/// for each channel, or 4 MB for wide elements without channels.
///
/// ```
/// use twinops::{Clipping, Device, QuantileAccumulator, View};
///
/// let mut seen = QuantileAccumulator::new(&Device::cpu());
/// seen.update(View::from_slice(&[0.5f32, -2.0], &[2])?)?;
/// seen.update(View::from_slice(&[1.0f32, 40.0, 0.0], &[3])?)?;
/// assert_eq!(seen.quantiles(&[0.0, 0.5])?, [[-2.0, 0.5]]);
/// assert_eq!(seen.thresholds(Clipping::Percentile(75.0))?, [2.0]);
/// # Ok::<(), twinops::Error>(())
/// ```
#[derive(Debug)]
pub struct QuantileAccumulator {
    table: CodeTable,
    channel_axis: Option<isize>,
}

impl QuantileAccumulator {
    /// It has one channel, for all elements. Its first batch fixes the dtype.
    pub fn new(device: &Device) -> Self {
        Self { table: CodeTable::new(OP, "channels", device), channel_axis: None }
    }

    /// It has a channel for each index on this axis of the batches. A negative axis counts from the end.
    pub fn per_channel(device: &Device, axis: isize) -> Self {
        Self { channel_axis: Some(axis), ..Self::new(device) }
    }

    fn rounding(&self, dtype: DType) -> Rounding {
        Rounding { dtype, dropped: if self.channel_axis.is_some() { 16 } else { 13 } }
    }

    /// Counts a batch that is on its device or on the CPU. It does not wait for a GPU, after the first.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] for another dtype or number of channels than before, or a missing axis.
    pub fn update(&mut self, x: impl AsRef<Tensor>) -> Result<()> {
        let x = Resident::on(OP, &self.table.device, x.as_ref())?;
        let (rank, rounding) = (x.shape().len() as isize, self.rounding(x.dtype()));
        if let Some(axis) = self.channel_axis.filter(|axis| !(-rank..rank).contains(axis)) {
            return Err(Error::invalid(
                OP,
                format!("the shape {:?} has no axis {axis}", x.shape()),
            ));
        }
        let is_summed = |&axis: &usize| {
            self.channel_axis.is_none_or(|own| own.rem_euclid(rank) != axis as isize)
        };
        let split = Split::new(
            OP,
            x.shape(),
            Some(&Vec::from_iter((0..x.shape().len()).filter(is_summed))),
        )?;
        let codes = rounding.codes() as usize;
        let samples = Samples::new(&split, [Input::Elements(&x), Input::Slice], None, codes);
        self.table.add(x.dtype(), [split.slices(), codes], |totals| {
            totals.add(x.len(), |table, is_partial| {
                *is_partial = true;
                if let Some(gpu) = x.device().gpu() {
                    let kernels = Kernels::new(rounding, [&calibration_count; 3]);
                    // SAFETY: everything is on this GPU, and the table has a row of codes for each slice.
                    return Ok(unsafe {
                        samples.count_on_gpu(gpu, table, &kernels, &calibration_count_paged)
                    }?);
                }
                samples.add_on_cpu(Target::Counts(table), &|[elements, slices], cells| {
                    vectorised_for(
                        rounding.dtype,
                        #[inline(always)]
                        |dtype| {
                            let (rounding, codes) = (Rounding { dtype, ..rounding }, codes as u64);
                            for ((cell, &bits), slice) in cells.iter_mut().zip(elements).zip(slices)
                            {
                                *cell = slice * codes + u64::from(rounding.code(bits));
                            }
                        },
                    );
                })
            })
        })
    }

    /// Adds the counts of another, from any device.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if their dtypes, channels or channel axes differ.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        match self.channel_axis == other.channel_axis {
            true => self.table.merge(&other.table),
            false => Err(Error::invalid(OP, "they must have the same channel axis, or none")),
        }
    }

    /// Sets the counts to zero. The dtype and the channels stay.
    ///
    /// # Errors
    /// If the device fails.
    pub fn reset(&mut self) -> Result<()> {
        self.table.reset()
    }

    /// How far an element may be from the value that it is counted as, over its magnitude: 0 for up to 16
    /// bits, and else about 2^-11, or 2^-8 with channels. That holds for magnitudes in the normal range of
    /// `f32`, and larger ones count as infinite.
    pub fn relative_error(&self) -> f64 {
        let wide = self.table.dtype().filter(|dtype| dtype.size() > 2);
        // An `f64` or an int is rounded twice.
        wide.map_or(0.0, |dtype| {
            f64::from((1 << (self.rounding(dtype).dropped - 1)) + 2) / f64::from(1 << 23)
        })
    }

    fn map_channels<T: Send>(&self, read: impl Fn(Distribution) -> T + Sync) -> Result<Vec<T>> {
        let dtype = self.table.dtype_to_read()?;
        self.table.map_rows(0..self.table.rows(), |_, counts| {
            read(Distribution::new(self.rounding(dtype), counts))
        })
    }

    /// For each channel, `numpy.quantile` of its finite elements at these levels, or NaN if it has none.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] before the first batch, as for every read, for a level outside 0 to 1,
    /// and for more than 2^26 results.
    pub fn quantiles(&self, levels: &[f64]) -> Result<Vec<Vec<f64>>> {
        if let Some(level) = levels.iter().find(|level| !(0.0..=1.0).contains(*level)) {
            return Err(Error::invalid(OP, format!("a level must be from 0 to 1, not {level}")));
        }
        let [levels_count, channels] = [levels.len(), self.table.rows()];
        if levels_count.saturating_mul(channels) > MOST_QUANTILES {
            let reason = format!(
                "{levels_count} levels of {channels} channels are past the limit of 2^26 results"
            );
            return Err(Error::invalid(OP, reason));
        }
        self.map_channels(|values| values.quantiles(levels))
    }

    /// For each channel, the magnitude at which to clip before quantizing, or NaN if nothing is finite.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] for a percentile or a number of bits that the method does not take.
    pub fn thresholds(&self, method: Clipping) -> Result<Vec<f64>> {
        method.check(OP)?;
        self.map_channels(|values| method.threshold(&values.magnitudes()))
    }

    /// For each channel, its elements that are NaN or infinite.
    pub fn non_finite(&self) -> Result<Vec<u64>> {
        self.map_channels(|values| values.non_finite)
    }

    #[doc(hidden)]
    pub fn state(&self) -> Result<Option<SparseCounts>> {
        self.table.sparse()
    }

    #[doc(hidden)]
    pub fn restore(&mut self, state: &SparseCounts) -> Result<()> {
        if self.channel_axis.is_none() && state.rows != 1 {
            return Err(Error::invalid(OP, "its stored counts are damaged"));
        }
        self.table.add_sparse(state, self.rounding(state.dtype).codes() as usize)
    }
}
