//! A copy of a matrix that leaves out its stretches of zeros. With many classes, that is nearly all.

use crate::copy::reader::Reader;
use crate::cpu::{Usage, memory, pieces, zeroed_vec_for};
use crate::{Result, Tensor};
use bytemuck::{Pod, cast_slice};

/// The cells that are kept or left out together.
const RUN: usize = 16;
/// The cells that are read, and tested for all zeros, at a time.
const BLOCK: usize = 32 * RUN;

#[derive(Clone)]
pub(super) struct SparseCells {
    len: usize,
    /// Each with the row-major position of its first cell. The last is filled with zeros.
    runs: Vec<(usize, [f64; RUN])>,
}

impl SparseCells {
    /// From a tensor of `T`s on any device.
    pub fn of<T: Pod>(matrix: &Tensor, value: fn(T) -> f64) -> Result<Self> {
        let is_zeros =
            |cells: &[T]| cast_slice(cells).iter().fold(0, |all, word: &u32| all | word) == 0;
        if !matrix.is_contiguous() {
            // A broadcast view may have more cells than memory holds, or than could ever be read.
            zeroed_vec_for::<f64>(Usage::Sparse, matrix.len())?;
        }
        matrix.with_on_cpu(|matrix| {
            let (mut reader, mut runs) = (Reader::in_row_major_order(matrix), Vec::new());
            for block in pieces(0..matrix.len(), BLOCK) {
                let cells = reader.bits::<T>(block.clone());
                if is_zeros(cells) {
                    continue;
                }
                runs.try_reserve(BLOCK / RUN).map_err(|_| memory::no_room(size_of_val(&*runs)))?;
                for (first, run) in block.step_by(RUN).zip(cells.chunks(RUN)) {
                    let cell = |i| run.get(i).copied().map_or(0.0, value);
                    runs.extend((!is_zeros(run)).then(|| (first, std::array::from_fn(cell))));
                }
            }
            Ok(Self { len: matrix.len(), runs })
        })
    }

    /// The position and value of each cell that is not zero, in row-major order.
    pub fn in_use(&self) -> impl Iterator<Item = (usize, f64)> {
        let cells = self.runs.iter().flat_map(|&(first, run)| (first..).zip(run));
        cells.filter(|&(_, cell)| cell != 0.0)
    }

    /// All the cells, with `map` applied to those [in use](Self::in_use).
    pub fn to_vec(&self, map: impl Fn(usize, f64) -> f64) -> Result<Vec<f64>> {
        let usage = if self.runs.len() * BLOCK < self.len { Usage::Sparse } else { Usage::Dense };
        let mut cells = zeroed_vec_for(usage, self.len)?;
        self.in_use().for_each(|(position, cell)| cells[position] = map(position, cell));
        Ok(cells)
    }
}
