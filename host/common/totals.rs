//! The running counts of an accumulator, which never wrap and never show part of a batch.

use crate::common::counts;
use crate::common::exact::RunningSums;
use crate::common::tally::cpu::{BLOCK, Table};
use crate::copy::reader::Reader;
use crate::cpu::{Usage, pieces, zeroed_vec};
use crate::layout::unravel;
use crate::{DType, Device, Error, Result, Tensor, ViewMut};
use twinops_kernels::tally::merge::{MergeArgs, tally_merge};
use twinops_runtime::global;

pub(crate) struct Totals {
    op: &'static str,
    /// Contiguous, of `i64`.
    cells: Tensor,
    /// The samples that have been offered, which no cell can exceed. `None` if a failure has left
    /// part of a batch in the cells.
    samples: Option<i64>,
    /// The sums of the weights, once a batch has had any.
    sums: Option<RunningSums>,
}

/// All that an accumulator has taken in, on the CPU.
pub struct State {
    /// The shape of the slices, once a batch has shown it.
    pub kept: Option<Vec<usize>>,
    /// The counts.
    pub cells: Tensor,
    /// The dtype of the weights, and the words of their sums.
    pub sums: Option<(DType, Tensor)>,
}

/// Makes what must outlast a call, which may be running on another library's stream and memory.
pub(crate) fn lasting<T>(device: &Device, make: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some(gpu) = device.gpu() else { return make() };
    gpu.check_not_capturing("an accumulator's first batch with weights or axes")?;
    twinops_runtime::on_own_streams(|| make().and_then(|made| Ok(gpu.wait().map(|()| made)?)))
}

impl Totals {
    pub fn zeros(op: &'static str, device: &Device, shape: &[usize], usage: Usage) -> Result<Self> {
        device.gpu().map_or(Ok(()), |gpu| gpu.check_not_capturing("making an accumulator"))?;
        let cells = Tensor::unfilled_for(usage, op, device, DType::I64, shape)?;
        let mut totals = Self { op, cells, samples: Some(0), sums: None };
        // On the CPU they are zeros already, and their pages stay untouched.
        if !device.is_cpu() {
            totals.reset()?;
        }
        Ok(totals)
    }

    /// Overwrites the cells with a user's `counts`, which must be of `shape`, and then with `rest`.
    pub fn load(&mut self, counts: &Tensor, shape: &[usize], rest: &[u64]) -> Result<()> {
        let op = self.op;
        if counts.shape() != shape {
            let rule = "the counts must have the shape that the options give";
            return Err(Error::shapes(op, rule, counts.shape(), shape));
        }
        if !counts::DTYPES.contains(&counts.dtype()) {
            let reason = format!("the counts must be i64 or i32, not {}", counts.dtype());
            return Err(Error::invalid(op, reason));
        }
        let mut cells = zeroed_vec::<i64>(self.cells.len())?;
        let (given, others) = cells.split_at_mut(counts.len());
        counts.with_on_cpu(|counts| {
            let mut reader = Reader::in_row_major_order(counts);
            for block in pieces(0..counts.len(), BLOCK) {
                given[block.clone()].copy_from_slice(reader.values(block));
            }
            Ok(())
        })?;
        if let Some(cell) = given.iter().position(|&count| count < 0) {
            let (count, position) = (given[cell], unravel(shape, cell));
            let reason = format!("the count {count} at position {position:?} is negative");
            return Err(Error::invalid(op, reason));
        }
        others.copy_from_slice(bytemuck::cast_slice(rest));
        let samples = cells.iter().try_fold(0, |sum, &count| self.plus(sum, count as u64))?;
        let cells = Tensor::from_vec(cells, self.cells.shape())?;
        self.samples = None;
        self.cells.view_mut().copy_from(cells)?;
        self.samples = Some(samples);
        Ok(())
    }

    /// Has `count` add up to that many samples to the cells. It sets its flag for as long as a
    /// failure could leave part of them there.
    pub fn add(
        &mut self,
        samples: usize,
        count: impl FnOnce(ViewMut<'_>, &mut bool) -> Result<()>,
    ) -> Result<()> {
        self.add_weighted(samples, None, |cells, _, is_partial| count(cells, is_partial))
    }

    /// As [`add`](Self::add), with the sums too if the samples have weights.
    pub fn add_weighted(
        &mut self,
        samples: usize,
        weights: Option<DType>,
        count: impl FnOnce(ViewMut<'_>, Option<&mut RunningSums>, &mut bool) -> Result<()>,
    ) -> Result<()> {
        let (after, mut is_partial) = (self.plus(self.samples()?, samples as u64)?, false);
        let was_new = self.is_new();
        self.prepare_for(weights)?;
        let result = count(self.cells.view_mut(), self.sums.as_mut(), &mut is_partial);
        match result {
            Ok(()) => self.samples = Some(after),
            Err(_) if is_partial => self.samples = None,
            // A first batch that is refused does not fix the weights' dtype.
            Err(_) if was_new => self.sums = None,
            Err(_) => {}
        }
        result
    }

    /// Every batch has weights of one dtype, or none has any.
    fn prepare_for(&mut self, weights: Option<DType>) -> Result<()> {
        match (&self.sums, weights) {
            (None, None) => Ok(()),
            (Some(sums), Some(dtype)) => sums.check_takes(dtype),
            (None, Some(dtype)) if self.samples == Some(0) => {
                let (device, cells) = (self.device(), self.cells.len());
                self.sums =
                    Some(lasting(device, || RunningSums::zeros(self.op, device, dtype, cells))?);
                Ok(())
            }
            _ => Err(Error::invalid(
                self.op,
                "either every batch has weights or none has; give weights of 1",
            )),
        }
    }

    pub fn is_new(&self) -> bool {
        self.samples == Some(0) && self.sums.is_none()
    }

    pub fn sums(&self) -> Result<Option<&RunningSums>> {
        self.samples().map(|_| self.sums.as_ref())
    }

    pub fn state(&self) -> Result<State> {
        let cpu = Device::cpu();
        let sums =
            self.sums()?.map(|sums| sums.words().to_device(&cpu).map(|words| (sums.dtype, words)));
        Ok(State { kept: None, cells: self.cells.to_device(&cpu)?, sums: sums.transpose()? })
    }

    pub fn restore(&mut self, State { cells, sums, .. }: &State) -> Result<()> {
        let (op, device, len) = (self.op, self.device(), self.cells.len());
        let sums = sums
            .as_ref()
            .map(|(dtype, words)| RunningSums::restored(op, device, *dtype, len, words))
            .transpose()?;
        self.load(cells, &self.cells.layout.shape.clone(), &[])?;
        self.sums = sums;
        Ok(())
    }

    /// `other` has the same shape, and may be on any device.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let samples = self.plus(self.samples()?, other.samples()? as u64)?;
        let is_elsewhere = other.device() != self.device();
        let moved = is_elsewhere.then(|| other.cells.to_device(self.device())).transpose()?;
        if other.sums.is_some() || (other.samples != Some(0) && self.sums.is_some()) {
            self.prepare_for(other.sums.as_ref().map(|sums| sums.dtype))?;
        }
        // The cells stay where a graph may know them. Each is one launch, which adds all or nothing.
        if let (Some(sums), Some(more)) = (&mut self.sums, &other.sums) {
            sums.merge(more)?;
            self.samples = None;
        }
        add_cells(self.cells.view_mut(), moved.as_ref().unwrap_or(&other.cells))?;
        self.samples = Some(samples);
        Ok(())
    }

    pub fn reset(&mut self) -> Result<()> {
        self.samples = None;
        self.sums.iter_mut().try_for_each(RunningSums::reset)?;
        match self.device().gpu() {
            // SAFETY: the cells are contiguous, and borrowed exclusively.
            Some(gpu) => unsafe { gpu.fill_zero(self.cells.address, self.cells.byte_len()) }?,
            None => drop(Table::cleared(self.cells.view_mut())),
        }
        self.samples = Some(0);
        Ok(())
    }

    pub fn cells(&self) -> Result<&Tensor> {
        self.samples().map(|_| &self.cells)
    }

    pub fn into_cells(self) -> Result<Tensor> {
        self.samples().map(|_| self.cells)
    }

    pub fn device(&self) -> &Device {
        self.cells.device()
    }

    pub fn shape(&self) -> &[usize] {
        self.cells.shape()
    }

    fn samples(&self) -> Result<i64> {
        let reason = "an earlier call failed part-way, so the counts are incomplete; reset it";
        self.samples.ok_or_else(|| Error::invalid(self.op, reason))
    }

    fn plus(&self, samples: i64, more: u64) -> Result<i64> {
        let reason = "the counts would add up to more than an i64 holds";
        samples.checked_add_unsigned(more).ok_or_else(|| Error::invalid(self.op, reason))
    }
}

/// Both are contiguous `i64`s of one length, on one device.
pub(crate) fn add_cells(sums: ViewMut<'_>, more: &Tensor) -> Result<()> {
    let Some(gpu) = more.device().gpu() else {
        let more = more.as_slice::<i64>().expect("the cells are contiguous, and on the CPU");
        // Pages without counts stay untouched.
        let counted = more.iter().copied().enumerate().filter(|&(_, count)| count != 0);
        Table::of(sums).add::<i64>(counted);
        return Ok(());
    };
    let shape = gpu.limits.resident(&tally_merge.entry, more.len(), 0);
    let args = MergeArgs {
        sums: global(sums.address),
        more: global(more.address),
        cells: more.len() as u64,
    };
    // SAFETY: both have that many cells, and the sums are borrowed exclusively.
    Ok(unsafe { gpu.launch(&tally_merge, shape, &args) }?)
}

/// A batch on an accumulator's device: itself, or a copy from the CPU.
pub(crate) struct Resident<'a>(&'a Tensor, Option<Tensor>);

impl<'a> Resident<'a> {
    pub fn on(op: &'static str, device: &Device, batch: &'a Tensor) -> Result<Self> {
        let is_moved = batch.device().is_cpu() && !device.is_cpu();
        if !is_moved {
            device.check_same(op, batch.device())?;
        }
        Ok(Self(batch, is_moved.then(|| batch.to_device(device)).transpose()?))
    }
}

impl std::ops::Deref for Resident<'_> {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        self.1.as_ref().unwrap_or(self.0)
    }
}
