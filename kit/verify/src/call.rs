//! A call of one op, with everything that could affect how it runs.

use crate::array::Array;
use crate::placement::Placement;
use twinops::{BinaryOp, DType};

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub op: Op,
    /// In the order of [`Op::roles`].
    pub inputs: Vec<Input>,
    pub output: Output,
    /// Whether to call it within `defer_checks`.
    pub deferred: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    Histogram(Binning),
    Confusion(Classes),
    Gather { batch_dims: usize },
    Hamming,
    HammingRows,
    HammingPairs,
    Broadcast(BinaryOp),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Binning {
    pub bins: usize,
    pub range: Option<[f64; 2]>,
    /// Only with a range.
    pub fixed_width: bool,
    pub f16_as_f32: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Classes {
    pub count: Option<usize>,
    pub skip_out_of_range: bool,
    pub ignore_label: Option<i128>,
}

#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub array: Array,
    pub placement: Placement,
    /// Whether a broadcast is given the 0-d array's value as a plain number.
    pub number: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Output {
    /// The op makes its own.
    New,
    /// The op's `_into` form is given one.
    Into(DType, Placement),
    /// A broadcast overwrites `x`.
    InPlace,
}

impl From<Array> for Input {
    fn from(array: Array) -> Self {
        Self { array, placement: Placement::default(), number: false }
    }
}

impl Op {
    /// The names of the inputs. Only `weights` may be left out.
    pub fn roles(self) -> &'static [&'static str] {
        match self {
            Self::Histogram(_) => &["x"],
            Self::Confusion(_) => &["labels", "predictions", "weights"],
            Self::Gather { .. } => &["data", "indices"],
            _ => &["x", "y"],
        }
    }
}

impl Call {
    pub fn new(op: Op, inputs: impl IntoIterator<Item = impl Into<Input>>) -> Self {
        let inputs = inputs.into_iter().map(Into::into).collect();
        Self { op, inputs, output: Output::New, deferred: false }
    }

    /// The same call at its simplest: contiguous, aligned and checked at once.
    pub fn plain(&self) -> Self {
        let mut plain = Self { deferred: false, ..self.clone() };
        plain.placements().for_each(|placement| *placement = Placement::default());
        plain
    }

    /// Those of the inputs, then that of a given output.
    pub fn placements(&mut self) -> impl Iterator<Item = &mut Placement> {
        let output = match &mut self.output {
            Output::Into(_, placement) => Some(placement),
            _ => None,
        };
        self.inputs.iter_mut().map(|input| &mut input.placement).chain(output)
    }

    /// The shape of output to give the op. It is arbitrary where the op must refuse its inputs.
    pub fn result_shape(&self) -> Vec<usize> {
        let shape = |input: usize| &self.inputs[input].array.shape[..];
        let outer = |input: usize| shape(input).split_last().map_or(&[][..], |(_, outer)| outer);
        match self.op {
            Op::Histogram(binning) => vec![binning.bins],
            Op::Confusion(classes) => {
                vec![classes.count.unwrap_or_else(|| self.classes_seen(classes)); 2]
            }
            Op::Gather { batch_dims } => {
                let indexed = batch_dims.saturating_add(shape(1).last().copied().unwrap_or(0));
                [outer(1), shape(0).get(indexed..).unwrap_or(&[])].concat()
            }
            Op::Hamming => Vec::new(),
            Op::HammingRows => broadcast_shapes(outer(0), outer(1)),
            Op::HammingPairs => [outer(0), outer(1)].concat(),
            Op::Broadcast(_) => broadcast_shapes(shape(0), shape(1)),
        }
    }

    /// A confusion matrix's samples that are not ignored: position, label and prediction.
    pub fn samples(&self, classes: Classes) -> impl Iterator<Item = (usize, [i128; 2])> {
        let pairs = self.inputs[0].array.ints().zip(self.inputs[1].array.ints());
        let pairs = pairs.map(<[i128; 2]>::from).enumerate();
        pairs.filter(move |(_, [label, _])| Some(*label) != classes.ignore_label)
    }

    fn classes_seen(&self, classes: Classes) -> usize {
        const MOST_CLASSES: i128 = 1 << 23;
        let valid = self.samples(classes).flat_map(|(_, pair)| pair);
        let valid = valid.filter(|class| (0..MOST_CLASSES).contains(class));
        valid.max().map_or(0, |class| class as usize + 1)
    }
}

fn broadcast_shapes(x: &[usize], y: &[usize]) -> Vec<usize> {
    let len = |shape: &[usize], from_end| shape.iter().rev().nth(from_end).copied().unwrap_or(1);
    let stretched = |axis| if len(x, axis) == 1 { len(y, axis) } else { len(x, axis) };
    (0..x.len().max(y.len())).rev().map(stretched).collect()
}
