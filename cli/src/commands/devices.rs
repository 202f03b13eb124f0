//! `twinops devices`

use crate::device::{DeviceOption, cores};
use crate::output::terminal::print;
use anyhow::Result;
use twinops::{Device, GpuInfo};

/// List the GPUs, or say why there are none
#[derive(clap::Args)]
pub struct Devices {
    #[command(flatten)]
    device: DeviceOption,
}

impl Devices {
    pub fn run(self) -> Result<()> {
        print(format_args!("cpu     logical cores: {}", cores()))?;
        match Device::gpus() {
            Ok(gpus) => gpus.iter().map(describe).try_for_each(print)?,
            Err(reason) => print(format_args!("cuda    none: {reason}"))?,
        }
        if cfg!(feature = "sim") {
            print("sim     the GPU kernels, run on the CPU under checks")?;
        }
        print(format_args!("chosen: {}", self.device.open()?))
    }
}

fn describe(gpu: &GpuInfo) -> String {
    let GpuInfo { ordinal, name, compute_capability: (major, minor), memory_bytes, .. } = gpu;
    let gib = *memory_bytes as f64 / f64::from(1 << 30);
    format!("cuda:{ordinal}  {name}, {gib:.1} GiB, compute capability {major}.{minor}")
}
