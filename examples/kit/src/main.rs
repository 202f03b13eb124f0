//! Times the examples on a GPU. `peer.py` does the same for PyTorch.

use kit_examples::{Route, prefix_sum, relax, softmax, transpose};
use std::time::{Duration, Instant};
use twinops::{Device, Element, Result, Tensor, defer_checks, map};

const SHAPE: [usize; 2] = [32768, 4096];
const CALLS: u32 = 50;
const ROUNDS: usize = 9;

/// Prints the median round's time for a call, which allocates its result.
fn time(name: &str, device: &Device, op: impl Fn() -> Result<Tensor>) -> Result<()> {
    let round = |_| {
        let start = Instant::now();
        defer_checks(|| (0..CALLS).try_for_each(|_| op().map(drop)))?;
        device.synchronize().map(|()| start.elapsed() / CALLS)
    };
    let mut times = (0..ROUNDS).map(round).collect::<Result<Vec<Duration>>>()?;
    times.sort();
    println!("{name}: {} µs", times[ROUNDS / 2].as_micros());
    Ok(())
}

/// Values from 0 to 1, in no order.
fn scattered<T: Element>(device: &Device, shape: &[usize], value: fn(f32) -> T) -> Result<Tensor> {
    let fraction =
        |index: usize| (index as u32).wrapping_mul(2_654_435_761) as f32 / u32::MAX as f32;
    let values = (0..shape.iter().product()).map(fraction).map(value).collect();
    Tensor::from_vec(values, shape)?.to_device(device)
}

fn main() -> Result<()> {
    let device = Device::cuda(0)?;
    let x = scattered(&device, &SHAPE, |fraction| 8.0 * fraction - 4.0)?;
    let counts = scattered(&device, &SHAPE, |fraction| (10.0 * fraction) as i32)?;
    let mean = scattered(&device, &SHAPE[1..], |fraction| fraction)?;
    let deviation = scattered(&device, &SHAPE[1..], |fraction| fraction + 1.0)?;
    time("is_bright", &device, || map(&kernels::is_bright, (&x, &mean, &deviation)))?;
    time("relax", &device, || relax(&x))?;
    time("softmax", &device, || softmax(&x))?;
    time("prefix_sum", &device, || prefix_sum(&counts))?;
    let square = scattered(&device, &[8192; 2], |fraction| fraction)?;
    for route in [Route::Naive, Route::Tiled, Route::Padded] {
        time(&format!("transpose, {route:?}"), &device, || transpose(route, &square))?;
    }
    Ok(())
}
