use kernels::prefix_sum::{THREADS, TILE, scan_tiles, sum_tiles};
use twinops::{DType, Grid, Result, Tensor};

/// The running sums of a tensor of `i32`, in row-major order. They wrap.
pub fn prefix_sum(x: &Tensor) -> Result<Tensor> {
    let device = x.device();
    if device.is_cpu() {
        let mut sums = x.to_vec::<i32>()?;
        (1..sums.len()).for_each(|index| sums[index] = sums[index].wrapping_add(sums[index - 1]));
        return Tensor::from_vec(sums, x.shape());
    }
    let tiles = x.len().div_ceil(TILE).max(1);
    let grid = Grid::new([tiles as u32, 1, 1], [THREADS as u32, 1, 1]);
    let mut ends = Tensor::empty(device, DType::I32, &[tiles])?;
    if tiles > 1 {
        // SAFETY: this is the grid that the kernel asks for.
        unsafe { device.launch_unchecked(&sum_tiles, grid, (x, &mut ends)) }?;
        ends = prefix_sum(&ends)?;
    }
    let mut out = Tensor::empty(device, DType::I32, x.shape())?;
    // SAFETY: as above.
    unsafe { device.launch_unchecked(&scan_tiles, grid, (x, &ends, &mut out)) }?;
    Ok(out)
}
