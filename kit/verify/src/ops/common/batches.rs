//! The batches of an accumulator. Those of an input `x` are named `x_0`, `x_1` and so on.

use crate::arguments::Form;
use crate::format::is_default;
use crate::{Arguments, Array, Draw, Tensors};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use twinops::{Device, Result, Tensor};

/// The later batches go to a second accumulator, which is then merged into the first.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Merge {
    from_batch: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    on_cpu: bool,
}

/// The batches that one accumulator takes, and its device.
pub struct Portion {
    pub device: Device,
    pub batches: Range<usize>,
}

pub fn name(input: &str, batch: usize) -> String {
    format!("{input}_{batch}")
}

pub fn draw_count(draw: &mut Draw) -> usize {
    draw.pick(&[1, 2, 2, 3, 4])
}

/// The shape of one of several batches, which share the size of one input.
pub fn draw_shape(draw: &mut Draw, batches: usize) -> Vec<usize> {
    let (size, rank) = (draw.size(), draw.rank());
    draw.shape(size.min(draw.most_elements / batches), rank)
}

pub fn draw_merge(draw: &mut Draw, batches: usize) -> Option<Merge> {
    draw.one_in(3).then(|| Merge { from_batch: draw.below(batches + 1), on_cpu: draw.one_in(2) })
}

/// Adds an input, which now and then stays on the CPU, to be streamed from there.
pub fn add(draw: &mut Draw, arguments: Arguments, name: &str, array: Array) -> Arguments {
    arguments.input_as(if draw.one_in(4) { Form::OnCpu } else { Form::Resident }, name, array)
}

/// Drops one batch of each of the `inputs`, and moves the later ones up.
pub fn without(
    arguments: &Arguments,
    inputs: &[&str],
    batches: usize,
    dropped: usize,
) -> Arguments {
    let mut arguments = arguments.clone();
    for batch in dropped..batches {
        for input in inputs {
            let moved = arguments.inputs.remove(&name(input, batch)).filter(|_| batch > dropped);
            arguments.inputs.extend(moved.map(|moved| (name(input, batch - 1), moved)));
        }
    }
    arguments
}

/// The portion of the first accumulator, and that of the second if there is one.
pub fn split(merge: Option<Merge>, batches: usize, device: &Device) -> (Portion, Option<Portion>) {
    let cut = merge.map_or(batches, |merge| merge.from_batch.min(batches));
    let second = merge.map(|merge| Portion {
        device: if merge.on_cpu { Device::cpu() } else { device.clone() },
        batches: cut..batches,
    });
    (Portion { device: device.clone(), batches: 0..cut }, second)
}

impl Portion {
    /// Gives `update` these inputs where the accumulator can read them.
    pub fn with_inputs(
        &self,
        tensors: &Tensors,
        names: &[String],
        update: &mut dyn FnMut(&[&Tensor]) -> Result<()>,
    ) -> Result<()> {
        let inputs: Vec<_> = names.iter().map(|name| &tensors[name]).collect();
        if self.device == *tensors.device() {
            return update(&inputs);
        }
        let copies = inputs.iter().map(|input| input.to_device(&self.device));
        update(&copies.collect::<Result<Vec<_>>>()?.iter().collect::<Vec<_>>())
    }
}
