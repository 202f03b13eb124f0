use std::process::ExitCode;
use twinops::{Device, Result, Tensor};

fn run() -> Result<()> {
    let device = Device::cuda(0)?;
    let x = Tensor::from_vec(vec![1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0], &[2, 3])?.to_device(&device)?;
    let bias = Tensor::from_vec(vec![0.5f32, 0.0, -0.5], &[3])?.to_device(&device)?;
    println!("on {device}");
    println!("gated:      {:?}", host::gated(&x, &x, &bias)?.to_vec::<f32>()?);
    println!("transposed: {:?}", host::transpose(&x)?.to_vec::<f32>()?);
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
