//! Sums that take batch after batch, and are rounded only when they are read.

use super::{Sum, collect};
use crate::cpu::{Usage, map_ranges, slice, slice_mut, store_sized};
use crate::{DType, Device, Error, Result, Tensor};
use twinops_kernels::exact::ledger::{MergeArgs, ledger_merge};
use twinops_kernels::exact::{Ledger, Scale};
use twinops_kernels::fold::{Folding, Kind};
use twinops_runtime::{Limits, global};

/// The cells that make it worth waking a thread.
const GRAIN: usize = 1 << 12;

pub(crate) struct RunningSums {
    op: &'static str,
    /// Of the terms.
    pub dtype: DType,
    /// The `i64` planes of a [`Ledger`].
    words: Tensor,
}

impl RunningSums {
    pub fn zeros(op: &'static str, device: &Device, dtype: DType, cells: usize) -> Result<Self> {
        if cells > Limits::LAUNCH_REACH {
            return Err(Error::invalid(
                op,
                format!("{cells} sums are past the limit of {}", Limits::LAUNCH_REACH),
            ));
        }
        let shape = [Scale::of(dtype).words() as usize, cells];
        let words = match device.gpu() {
            Some(_) => Tensor::zeroed(op, device, DType::I64, &shape),
            None => Tensor::unfilled_for(Usage::Sparse, op, device, DType::I64, &shape),
        };
        Ok(Self { op, dtype, words: words? })
    }

    /// From the [`words`](Self::words) of others.
    pub fn restored(
        op: &'static str,
        device: &Device,
        dtype: DType,
        cells: usize,
        words: &Tensor,
    ) -> Result<Self> {
        let mut sums = Self::zeros(op, device, dtype, cells)?;
        if (words.dtype(), words.shape()) != (DType::I64, sums.words.shape()) {
            let reason = format!(
                "the sums must be i64 {:?}, not {} {:?}",
                sums.words.shape(),
                words.dtype(),
                words.shape()
            );
            return Err(Error::invalid(op, reason));
        }
        sums.words.view_mut().copy_from(words).map(|()| sums)
    }

    pub fn words(&self) -> &Tensor {
        &self.words
    }

    pub fn cells(&self) -> usize {
        self.words.shape()[1]
    }

    pub fn ledger(&self) -> Ledger {
        self.ledger_in(&self.words)
    }

    /// `words` has the shape of our own.
    fn ledger_in(&self, words: &Tensor) -> Ledger {
        let scale = Scale::of(self.dtype);
        Ledger::new(global(words.address), self.cells(), scale, 0..scale.words())
    }

    /// Refuses terms of another dtype.
    pub fn check_takes(&self, dtype: DType) -> Result<()> {
        let reason = || format!("its weights are {}, so it takes none of {dtype}", self.dtype);
        if dtype == self.dtype { Ok(()) } else { Err(Error::invalid(self.op, reason())) }
    }

    /// # Safety
    /// The sums must be on the CPU and borrowed exclusively, and no other thread use this cell.
    unsafe fn add_to_word(&self, cell: usize, word: u32, amount: i64) {
        let ledger = self.ledger();
        ledger.scale.add(word, amount, |word, amount| {
            // SAFETY: the caller's contract, and no carry leaves the scale.
            let word = unsafe {
                &mut slice_mut::<i64>(ledger.word(cell as u64, word).address() as usize, 1)[0]
            };
            std::mem::replace(word, word.wrapping_add(amount))
        });
    }

    /// # Safety
    /// As for [`add_to_word`](Self::add_to_word), and the cell must exist.
    pub unsafe fn add_on_cpu(&self, cell: usize, sum: &Sum) {
        // SAFETY: the caller's contract.
        sum.for_each_amount(Scale::of(self.dtype), |word, amount| unsafe {
            self.add_to_word(cell, word, amount)
        });
    }

    /// `other` has as many cells, and may be on any device.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.check_takes(other.dtype)?;
        let device = self.words.device();
        let moved =
            (other.words.device() != device).then(|| other.words.to_device(device)).transpose()?;
        let more = moved.as_ref().unwrap_or(&other.words);
        if let Some(gpu) = device.gpu() {
            let args = MergeArgs { sums: self.ledger(), more: self.ledger_in(more) };
            let shape = gpu.limits.resident(&ledger_merge.entry, self.cells(), 0);
            // SAFETY: the ledgers are alike, and ours is borrowed exclusively.
            return Ok(unsafe { gpu.launch(&ledger_merge, shape, &args) }?);
        }
        let planes =
            more.as_slice::<i64>().expect("the words are contiguous").chunks(self.cells().max(1));
        for (word, plane) in (0..).zip(planes) {
            // SAFETY: the sums are on the CPU, and borrowed exclusively.
            plane
                .iter()
                .enumerate()
                .for_each(|(cell, &amount)| unsafe { self.add_to_word(cell, word, amount) });
        }
        Ok(())
    }

    pub fn reset(&mut self) -> Result<()> {
        match self.words.device().gpu() {
            // SAFETY: the words are contiguous, and borrowed exclusively. A graph may know where they are.
            Some(gpu) => unsafe { gpu.fill_zero(self.words.address, self.words.byte_len()) }?,
            None => *self = Self::zeros(self.op, &Device::cpu(), self.dtype, self.cells())?,
        }
        Ok(())
    }

    /// A contiguous tensor with an element for each cell. Sums of ints are `i64`, whatever `float` is.
    pub fn rounded(&self, float: DType, shape: &[usize]) -> Result<Tensor> {
        let (result, ledger) =
            (if self.dtype.is_float() { float } else { DType::I64 }, self.ledger());
        let out = Tensor::unfilled(self.op, self.words.device(), result, shape)?;
        assert_eq!(out.len(), self.cells());
        if let Some(gpu) = out.device().gpu() {
            // SAFETY: the output is new, and has an element for each cell.
            unsafe {
                collect(
                    gpu,
                    Folding { kind: Kind::Sum, dtype: self.dtype, result },
                    ledger,
                    out.address,
                )
            }?;
            return Ok(out);
        }
        // SAFETY: the words and the output are on the CPU, and each cell is one thread's.
        let round = |cell: usize| unsafe {
            let word = |word| slice::<i64>(ledger.word(cell as u64, word).address() as usize, 1)[0];
            store_sized(
                out.address + cell * result.size(),
                result.size(),
                ledger.scale.round(result, word),
            );
        };
        map_ranges(self.cells(), GRAIN, |cells| cells.for_each(round), |(), ()| ());
        Ok(out)
    }
}
