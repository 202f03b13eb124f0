//! `twinops scatter`

use crate::device::{DeviceOption, place};
use crate::input::{self, Array};
use crate::output::OutputOption;
use crate::plot::{self, PlotOption, ScaleOption};
use crate::report::Elements;
use crate::work::Work;
use anyhow::{Context, Result};
use std::ffi::OsString;
use twinops::{ScatterReduction, index_add, scatter_nd};

/// Write updates into the slices that tuples of indices name, as ONNX's ScatterND does
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Scatter {
    /// The tensor to start from
    data: OsString,
    /// Ints, with a tuple along the last axis; a negative index counts from the end
    indices: OsString,
    /// A slice for each tuple, in the data's dtype
    updates: OsString,
    /// What to make of a value and its updates: none (the last wins), add, min or max
    #[arg(long, default_value = "none")]
    reduction: ScatterReduction,
    /// Add to the slices on this axis instead; each index stands alone, and -1 is the last axis
    #[arg(long, conflicts_with = "reduction", allow_negative_numbers = true)]
    axis: Option<isize>,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    plot: PlotOption,
    #[command(flatten)]
    scale: ScaleOption,
    #[command(flatten)]
    device: DeviceOption,
}

impl Scatter {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        self.plot.check()?;
        let (data, indices, updates) =
            (input::array(&self.data)?, input::array(&self.indices)?, input::array(&self.updates)?);
        let from_start = |axis| {
            let Array { name, stored, .. } = &data;
            stored.axis(axis).with_context(|| format!("{name} is {stored}, and has no axis {axis}"))
        };
        let axis = self.axis.map(from_start).transpose()?;
        let work = Work::scan(updates.stored.bytes())
            .moving(2 * data.stored.bytes() + updates.stored.bytes());
        let device = self.device.open_for(work)?;
        let (data, indices, updates) = (data.load()?, indices.load()?, updates.load()?);
        let views = [data.view()?, indices.view()?, updates.view()?];
        let [data, indices, updates] = views.each_ref().map(|view| place(view, &device));
        let result = Elements(match axis {
            Some(axis) => index_add(data?, axis, indices?, updates?),
            None => scatter_nd(data?, indices?, updates?, self.reduction),
        }?);
        self.output
            .deliver(&result)
            .and(self.plot.save(|| plot::elements(&result.0, self.scale.log)))
    }
}
