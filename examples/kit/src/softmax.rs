use kernels::softmax::THREADS;
use rayon::prelude::*;
use twinops::{Grid, Result, Tensor};

/// The softmax of each row of a matrix of `f32`. The twin adds in another order than the kernel.
pub fn softmax(x: &Tensor) -> Result<Tensor> {
    let (columns, device) = (crate::columns("softmax", x)?, x.device());
    if device.is_cpu() {
        let mut values = x.to_vec()?;
        values.par_chunks_mut(columns).for_each(softmax_of_row);
        return Tensor::from_vec(values, x.shape());
    }
    let mut out = Tensor::empty(device, x.dtype(), x.shape())?;
    let grid = Grid::new([x.shape()[0] as u32, 1, 1], [THREADS as u32, 1, 1]);
    // SAFETY: this is the grid that the kernel asks for.
    unsafe { device.launch_unchecked(&kernels::softmax::softmax, grid, (x, columns, &mut out)) }?;
    Ok(out)
}

fn softmax_of_row(row: &mut [f32]) {
    let most = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    row.iter_mut().for_each(|value| *value = (*value - most).exp());
    let sum = row.iter().map(|&weight| f64::from(weight)).sum::<f64>() as f32;
    row.iter_mut().for_each(|weight| *weight /= sum);
}
