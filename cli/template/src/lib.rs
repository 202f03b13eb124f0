//! Host code: each op runs as a kernel on a GPU or the simulator, and as its twin on the CPU.

use kernels::TILE;
use rayon::prelude::*;
use twinops::{Error, Grid, Result, Tensor};

// Attaches the PTX that build.rs compiled to the kernels.
#[cfg(feature = "cuda")]
include!(concat!(env!("OUT_DIR"), "/kernels.rs"));

/// `(x + bias) * sigmoid(gate)` in one pass. The three are broadcast against each other.
pub fn gated(x: &Tensor, gate: &Tensor, bias: &Tensor) -> Result<Tensor> {
    twinops::map(&kernels::gated, (x, gate, bias))
}

/// The transpose of a matrix of `f32`.
pub fn transpose(x: &Tensor) -> Result<Tensor> {
    let &[rows, columns] = x.shape() else {
        return Err(Error::invalid("transpose", format!("{:?} is not a matrix", x.shape())));
    };
    let device = x.device();
    if device.is_cpu() {
        return transpose_twin(&x.to_vec()?, rows, columns);
    }
    let mut out = Tensor::empty(device, x.dtype(), &[columns, rows])?;
    let tiles = |len: usize| len.div_ceil(TILE).clamp(1, u32::MAX as usize) as u32;
    let grid = Grid::new([tiles(columns), tiles(rows), 1], [TILE as u32, TILE as u32, 1]);
    // SAFETY: this is the grid that the kernel asks for.
    unsafe { device.launch_unchecked(&kernels::transpose, grid, (x, rows, columns, &mut out)) }?;
    Ok(out)
}

fn transpose_twin(x: &[f32], rows: usize, columns: usize) -> Result<Tensor> {
    let element = |index: usize| x[index % rows * columns + index / rows];
    Tensor::from_vec((0..x.len()).into_par_iter().map(element).collect(), &[columns, rows])
}
