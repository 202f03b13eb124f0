//! `twinops gather`

use crate::device::{DeviceOption, place};
use crate::input;
use crate::output::OutputOption;
use crate::report::Elements;
use crate::work::Work;
use anyhow::Result;
use std::ffi::OsString;
use twinops::gather_nd;

/// Pick slices of a tensor by tuples of indices, as ONNX's GatherND does
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Gather {
    /// The tensor to pick from
    data: OsString,
    /// i32 or i64, with a tuple along the last axis; a negative index counts from the end
    indices: OsString,
    /// The number of leading axes that the data and the indices share
    #[arg(long, value_name = "B", default_value_t = 0, allow_negative_numbers = true)]
    batch_dims: usize,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    device: DeviceOption,
}

impl Gather {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        let (data, indices) = (input::array(&self.data)?, input::array(&self.indices)?);
        let moved = data.stored.bytes() + indices.stored.bytes();
        let device = self.device.open_for(Work::scan(indices.stored.bytes()).moving(moved))?;
        let (data, indices) = (data.load()?, indices.load()?);
        let (data, indices) = (data.view()?, indices.view()?);
        let result = gather_nd(place(&data, &device)?, place(&indices, &device)?, self.batch_dims)?;
        self.output.deliver(&Elements(result))
    }
}
