//! Runs the kernels with plain cust, and checks their results.

use cust::error::CudaResult;
use cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
const ROWS: usize = 150;
const INNER: usize = 77;
const COLUMNS: usize = 203;

/// Small whole numbers, whose sums are exact.
fn numbers(len: usize, period: usize) -> Vec<f32> {
    (0..len).map(|index| (index % period) as f32).collect()
}

fn main() -> CudaResult<()> {
    let _context = cust::quick_init()?;
    let (module, stream) = (Module::from_ptx(PTX, &[])?, Stream::new(StreamFlags::DEFAULT, None)?);
    let (a, b) = (numbers(ROWS * INNER, 7), numbers(INNER * COLUMNS, 11));
    let (left, right) = (a.as_slice().as_dbuf()?, b.as_slice().as_dbuf()?);
    let (first, second) = (left.as_device_ptr(), right.as_device_ptr());

    let sums = DeviceBuffer::<f32>::zeroed(a.len())?;
    let blocks = a.len().div_ceil(256) as u32;
    // SAFETY: the output is as long as `a`.
    unsafe {
        launch!(module.add<<<blocks, 256, 0, stream>>>(first, a.len(), second, b.len(), sums.as_device_ptr()))?;
    }
    stream.synchronize()?;
    assert!(sums.as_host_vec()?.into_iter().eq(a.iter().zip(&b).map(|(a, b)| a + b)));
    println!("the vector sum is right");

    let squares = Vec::from_iter((0..64).map(|root| (root * root) as f32)).as_slice().as_dbuf()?;
    // SAFETY: there are two whole warps.
    unsafe {
        launch!(module.sum_roots<<<1, 64, 0, stream>>>(squares.as_device_ptr(), squares.len(), sums.as_device_ptr()))?;
    }
    stream.synchronize()?;
    assert_eq!(sums.as_host_vec()?[..2], [496.0, 1520.0]);
    println!("the sums of roots are right");

    let product = DeviceBuffer::<f32>::zeroed(ROWS * COLUMNS)?;
    let grid = (COLUMNS.div_ceil(16) as u32, ROWS.div_ceil(16) as u32);
    // SAFETY: the blocks and the output are as the kernel asks.
    unsafe {
        launch!(module.multiply<<<grid, (16, 16), 0, stream>>>(
            first, a.len(), second, b.len(), product.as_device_ptr(), ROWS, INNER, COLUMNS
        ))?;
    }
    stream.synchronize()?;
    let dot = |cell: usize| -> f32 {
        (0..INNER).map(|k| a[cell / COLUMNS * INNER + k] * b[k * COLUMNS + cell % COLUMNS]).sum()
    };
    assert!(product.as_host_vec()?.into_iter().eq((0..ROWS * COLUMNS).map(dot)));
    println!("the matrix product is right");
    Ok(())
}
