//! The `--device` option.

use crate::work::Work;
use anyhow::Result;
use std::num::NonZero;
use std::ops::Deref;
use std::str::FromStr;
use twinops::{Device, Tensor};

#[derive(clap::Args)]
pub struct DeviceOption {
    /// Where to run: auto (a GPU if that is sooner, else the CPU), cpu, cuda, cuda:N or sim
    #[arg(long, default_value = "auto", display_order = 100)]
    device: Choice,
}

impl DeviceOption {
    /// As [`open`](Self::open), but `auto` starts a GPU only if that pays.
    pub fn open_for(&self, work: Work) -> Result<Device> {
        match self.device {
            Choice::Auto if !work.is_sooner_on_a_gpu(cores()) => Ok(Device::cpu()),
            _ => self.open(),
        }
    }

    pub fn open(&self) -> Result<Device> {
        Ok(match self.device {
            Choice::Auto => Device::best(),
            Choice::Cpu => Device::cpu(),
            Choice::Cuda(ordinal) => Device::cuda(ordinal)?,
            #[cfg(feature = "sim")]
            Choice::Sim => Device::simulator(twinops::SimulatorOptions::h100())?,
            #[cfg(not(feature = "sim"))]
            Choice::Sim => anyhow::bail!(
                "this build of twinops has no simulator; build it with `--features sim`"
            ),
        })
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

/// A tensor on some device: itself if it was there already, else a copy.
pub struct Placed<'a> {
    original: &'a Tensor,
    copy: Option<Tensor>,
}

pub fn place<'a>(original: &'a Tensor, device: &Device) -> Result<Placed<'a>> {
    let copy = (original.device() != device).then(|| original.to_device(device)).transpose()?;
    Ok(Placed { original, copy })
}

impl Deref for Placed<'_> {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        self.copy.as_ref().unwrap_or(self.original)
    }
}

impl AsRef<Tensor> for Placed<'_> {
    fn as_ref(&self) -> &Tensor {
        self
    }
}

#[derive(Clone, Copy)]
enum Choice {
    Auto,
    Cpu,
    Cuda(usize),
    Sim,
}

impl FromStr for Choice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            "sim" => Ok(Self::Sim),
            _ => (text.strip_prefix("cuda:").and_then(|ordinal| ordinal.parse().ok()))
                .map(Self::Cuda)
                .ok_or("the choices are auto, cpu, cuda, cuda:N and sim"),
        }
    }
}
