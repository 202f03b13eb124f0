//! Times each op on the CPU, and with the feature `cuda` on a GPU.

use std::time::Instant;
use twinops::{Device, Result, Tensor, defer_checks};

const SIDE: usize = 4096;
const CALLS: u32 = 20;

fn time(name: &str, device: &Device, op: impl Fn() -> Result<Tensor>) -> Result<()> {
    op()?;
    device.synchronize()?;
    let start = Instant::now();
    // A kernel that can panic would otherwise be waited for after each launch.
    defer_checks(|| (0..CALLS).try_for_each(|_| op().map(drop)))?;
    device.synchronize()?;
    println!("{name} on {device}: {:.1?}", start.elapsed() / CALLS);
    Ok(())
}

fn main() -> Result<()> {
    let gpu = Device::cuda(0).inspect_err(|reason| println!("no GPU: {reason}"));
    for device in [Device::cpu()].into_iter().chain(gpu) {
        let values = (0..SIDE * SIDE).map(|index| (index % 17) as f32 - 8.0).collect();
        let x = Tensor::from_vec(values, &[SIDE, SIDE])?.to_device(&device)?;
        let bias = x.slice(0, ..1, 1)?;
        time("gated", &device, || host::gated(&x, &x, &bias))?;
        time("transpose", &device, || host::transpose(&x))?;
    }
    Ok(())
}
