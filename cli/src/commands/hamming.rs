//! `twinops hamming`

use crate::device::{DeviceOption, place};
use crate::input::{self, Cells};
use crate::output::OutputOption;
use crate::progress;
use crate::report::Distance;
use crate::work::Work;
use anyhow::{Result, ensure};
use std::ffi::OsString;
use twinops::hamming;

/// Count the bits that differ between two int tensors
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Hamming {
    /// Ints
    x: OsString,
    /// Others, of the same dtype and shape
    y: OsString,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    device: DeviceOption,
}

impl Hamming {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        let (x, y) = (input::open(&self.x, Cells::Numbers)?, input::open(&self.y, Cells::Numbers)?);
        let pairs = input::pair(&[&x, &y])?;
        pairs.iter().try_for_each(|pair| input::check_shapes(pair))?;
        ensure!(
            x.dtype() == y.dtype() && x.dtype().is_int(),
            "the inputs must have one int dtype, but {} is {} and {} is {}",
            x.name,
            x.type_name(),
            y.name,
            y.type_name()
        );
        let bytes = x.bytes() + y.bytes();
        let device = self.device.open_for(Work::scan(bytes))?;

        let (progress, mut distance) = (progress::bar("comparing", bytes), 0);
        input::stream(&pairs, None, &progress, |block| {
            let [x, y] = [0, 1].map(|side| place(&block.views[side], &device));
            distance += hamming(x?, y?)?.to_scalar::<i64>()?;
            Ok(())
        })?;
        drop(progress);
        self.output.deliver(&Distance {
            summary: x.summary(),
            device,
            distance,
            bits: x.bytes() * 8,
        })
    }
}
