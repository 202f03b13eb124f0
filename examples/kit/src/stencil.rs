use kernels::stencil;
use rayon::prelude::*;
use twinops::{Grid, Result, Tensor};

/// A step of the heat equation on a matrix of `f32`.
pub fn relax(x: &Tensor) -> Result<Tensor> {
    let (columns, len) = (crate::columns("relax", x)? as u32, x.len() as u32);
    if x.device().is_cpu() {
        let cells = x.to_vec::<f32>()?;
        let relaxed = |index| stencil::relaxed(|index| cells[index], index, columns, len);
        return Tensor::from_vec((0..len).into_par_iter().map(relaxed).collect(), x.shape());
    }
    let mut out = Tensor::empty(x.device(), x.dtype(), x.shape())?;
    x.device().launch(&stencil::relax, Grid::over(x.len()), (x, columns, &mut out))?;
    Ok(out)
}
