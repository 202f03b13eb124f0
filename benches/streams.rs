//! What graphs and further streams save: `cargo bench --features cuda --bench streams`.

use std::time::Instant;
use twinops::{BinaryOp, DType, Device, Result, Tensor, broadcast, broadcast_in_place};

const ROUNDS: usize = 101;

/// The median microseconds of `work`, each time on idle devices.
fn median(devices: &[&Device], mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        devices.iter().try_for_each(|device| device.synchronize())?;
        let start = Instant::now();
        work()?;
        times.push(start.elapsed().as_secs_f64() * 1e6);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[ROUNDS / 2])
}

fn ten_small_ops(x: &Tensor) -> Result<Tensor> {
    let ops = [BinaryOp::Multiply, BinaryOp::Add, BinaryOp::Maximum].into_iter().cycle().take(9);
    ops.into_iter().try_fold(broadcast(BinaryOp::Add, x, 1.0)?, |y, op| broadcast(op, &y, x))
}

fn replay(device: &Device) -> Result<()> {
    let x = Tensor::zeros(device, DType::F32, &[4096])?;
    let (mut graph, _result) = device.capture(|| ten_small_ops(&x))?;
    let calls = median(&[device], || ten_small_ops(&x).map(drop))?;
    let replayed = median(&[device], || graph.replay())?;
    println!("ten small ops, on the host: {calls:.1} µs called, {replayed:.1} µs replayed");
    Ok(())
}

/// Two chains of kernels that are each too small to fill the card.
fn overlap(device: &Device) -> Result<()> {
    let chain = |device: &Device| {
        let mut x = Tensor::zeros(device, DType::F64, &[256])?;
        let step = |_| {
            broadcast_in_place(BinaryOp::Add, &mut x, 90.0)?;
            broadcast_in_place(BinaryOp::LowerGamma, &mut x, 90.0)
        };
        let (graph, ()) = device.capture(|| (0..50).try_for_each(step))?;
        Ok::<_, twinops::Error>(graph)
    };
    for (name, second) in [("one stream", device.clone()), ("two streams", device.new_stream()?)] {
        let (mut graphs, devices) = ([chain(device)?, chain(&second)?], [device, &second]);
        let time = median(&devices, || {
            graphs.iter_mut().try_for_each(|graph| graph.replay())?;
            devices.iter().try_for_each(|device| device.synchronize())
        })?;
        println!("two chains of 100 small kernels, on {name}: {time:.0} µs");
    }
    Ok(())
}

fn main() -> Result<()> {
    let device = Device::cuda(0)?;
    replay(&device)?;
    overlap(&device)
}
