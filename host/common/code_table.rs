//! An accumulator's counts of each value's code, with a row for each class or channel. Its first batch fixes
//! the dtype and the rows.

use super::tally::cpu::Table;
use super::totals::{Totals, lasting};
use crate::cpu::{Usage, map_ranges, pieces};
use crate::{DType, Device, Error, Result};

const MOST_CELLS: usize = (1 << 31) - 1;
/// Downloaded at a time.
const PART_CELLS: usize = 1 << 23;

/// The counts of a table that are not zero.
pub struct SparseCounts {
    /// Of the batches.
    pub dtype: DType,
    /// The classes or channels.
    pub rows: usize,
    /// Each cell's number and count.
    pub cells: Vec<[u64; 2]>,
}

pub(crate) struct CodeTable {
    op: &'static str,
    /// What its rows are.
    rows_name: &'static str,
    pub device: Device,
    counted: Option<(DType, Totals)>,
}

impl std::fmt::Debug for CodeTable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Counts")
            .field("device", &self.device)
            .field("dtype", &self.dtype())
            .field(self.rows_name, &self.rows())
            .finish()
    }
}

impl CodeTable {
    pub fn new(op: &'static str, rows_name: &'static str, device: &Device) -> Self {
        Self { op, rows_name, device: device.clone(), counted: None }
    }

    pub fn dtype(&self) -> Option<DType> {
        self.counted.as_ref().map(|(dtype, _)| *dtype)
    }

    /// Refuses a read before the first batch.
    pub fn dtype_to_read(&self) -> Result<DType> {
        self.dtype().ok_or_else(|| Error::invalid(self.op, "it has had no batch"))
    }

    pub fn rows(&self) -> usize {
        self.counted.as_ref().map_or(0, |(_, totals)| totals.shape()[0])
    }

    /// Has `add` change the totals of that dtype and shape. A first batch that fails fixes nothing.
    pub fn add(
        &mut self,
        dtype: DType,
        [rows, width]: [usize; 2],
        add: impl FnOnce(&mut Totals) -> Result<()>,
    ) -> Result<()> {
        let Self { op, rows_name, device, counted } = self;
        let refuse = |reason: String| Err(Error::invalid(op, reason));
        match counted {
            Some((own, _)) if *own != dtype => {
                refuse(format!("it has counted {own}, so it takes no {dtype}"))
            }
            Some((_, totals)) if totals.shape() != [rows, width] => {
                refuse(format!("it has {} {rows_name}, not {rows}", totals.shape()[0]))
            }
            Some((_, totals)) => add(totals),
            None if rows == 0 || rows > MOST_CELLS / width => refuse(format!(
                "it takes 1 to {} {rows_name} of {dtype}, not {rows}",
                MOST_CELLS / width
            )),
            None => {
                let mut totals =
                    lasting(device, || Totals::zeros(op, device, &[rows, width], Usage::Sparse))?;
                add(&mut totals).map(|()| *counted = Some((dtype, totals)))
            }
        }
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let Some((dtype, more)) = &other.counted else { return Ok(()) };
        self.add(*dtype, [more.shape()[0], more.shape()[1]], |totals| totals.merge(more))
    }

    pub fn reset(&mut self) -> Result<()> {
        self.counted.iter_mut().try_for_each(|(_, totals)| totals.reset())
    }

    /// What `read` makes of each of these rows, given its number.
    pub fn map_rows<T: Send>(
        &self,
        rows: std::ops::Range<usize>,
        read: impl Fn(usize, &[i64]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let Some((_, totals)) = &self.counted else { return Ok(Vec::new()) };
        let (width, mut made) = (totals.shape()[1], Vec::new());
        for part in pieces(rows, PART_CELLS.div_ceil(width)) {
            totals.cells()?.slice(0, part.clone(), 1)?.with_on_cpu(|cells| {
                let cells = cells.as_slice::<i64>().expect("whole rows are contiguous");
                let read_row = |row: usize| read(part.start + row, &cells[row * width..][..width]);
                let join = |mut first: Vec<T>, second| {
                    first.extend(second);
                    first
                };
                made.extend(map_ranges(part.len(), 1, |rows| rows.map(read_row).collect(), join));
                Ok(())
            })?;
        }
        Ok(made)
    }

    /// `None` before the first batch.
    pub fn sparse(&self) -> Result<Option<SparseCounts>> {
        let rows = self.map_rows(0..self.rows(), |row, counts| {
            let cells = ((row * counts.len()) as u64..).zip(counts);
            cells
                .filter(|&(_, &count)| count != 0)
                .map(|(cell, &count)| [cell, count as u64])
                .collect::<Vec<_>>()
        })?;
        Ok(self.dtype().map(|dtype| SparseCounts { dtype, rows: rows.len(), cells: rows.concat() }))
    }

    /// Adds stored counts, of rows of that width.
    pub fn add_sparse(
        &mut self,
        SparseCounts { dtype, rows, cells }: &SparseCounts,
        width: usize,
    ) -> Result<()> {
        let samples = cells.iter().try_fold(0, |sum: u64, &[cell, count]| {
            sum.checked_add(count).filter(|_| cell / (width as u64) < *rows as u64)
        });
        let samples =
            samples.ok_or_else(|| Error::invalid(self.op, "its stored counts are damaged"))?;
        let mut stored = Self::new(self.op, self.rows_name, &Device::cpu());
        stored.add(*dtype, [*rows, width], |totals| {
            totals.add(samples as usize, |table, _| {
                Table::of(table)
                    .add::<i64>(cells.iter().map(|&[cell, count]| (cell as usize, count as i64)));
                Ok(())
            })
        })?;
        if self.device.is_cpu() && self.counted.is_none() {
            self.counted = stored.counted;
            return Ok(());
        }
        self.merge(&stored)
    }
}
