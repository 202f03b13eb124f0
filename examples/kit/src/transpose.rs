use kernels::transpose::{THREADS, TILE, naive, padded, tiled};
use twinops::{Error, Grid, Result, Tensor};

/// How a transpose moves its tiles.
#[derive(Clone, Copy, Debug)]
pub enum Route {
    Naive,
    Tiled,
    Padded,
}

/// The transpose of a square matrix of `f32` on a GPU or the simulator. Its side is a multiple of 32.
pub fn transpose(route: Route, x: &Tensor) -> Result<Tensor> {
    let side = crate::columns("transpose", x)? as u32;
    if x.shape()[0] != side as usize || !side.is_multiple_of(TILE) {
        return Err(Error::invalid(
            "transpose",
            format!("{:?} is not a square of whole tiles", x.shape()),
        ));
    }
    let kernel = match route {
        Route::Naive => &naive,
        Route::Tiled => &tiled,
        Route::Padded => &padded,
    };
    let mut out = Tensor::empty(x.device(), x.dtype(), x.shape())?;
    let grid = Grid::new([side / TILE, side / TILE, 1], THREADS);
    // SAFETY: this is the grid that the kernel asks for.
    unsafe { x.device().launch_unchecked(kernel, grid, (x, side, &mut out)) }?;
    Ok(out)
}
