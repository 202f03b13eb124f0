//! Every op as a function of the same two inputs, for the tests that treat them all alike.

use crate::support::tensor;
use fastrand::Rng;
use twinops::{
    BinaryOp, ConfusionAccumulator, ConfusionOptions, DType, Device, HistogramAccumulator,
    HistogramOptions, Result, Tensor, View, ViewMut, broadcast, broadcast_into, confusion_matrix,
    confusion_matrix_into, gather_nd, gather_nd_into, hamming, hamming_into, hamming_pairs,
    hamming_pairs_into, hamming_rows, hamming_rows_into, hamming_search, histogram, histogram_into,
    min_max, pack_bits,
};

pub type IntoForm = fn(&Tensor, &Tensor, ViewMut<'_>) -> Result<()>;

/// It takes two [`inputs`].
pub struct Op {
    pub name: &'static str,
    pub call: fn(&Tensor, &Tensor) -> Result<Tensor>,
    pub into: Option<IntoForm>,
}

pub const OPS: &[Op] = &[
    Op {
        name: "histogram",
        call: |x, _| Ok(histogram(x, 7)?.counts),
        into: Some(|x, _, out| histogram_into(x, 7, out).map(drop)),
    },
    Op {
        name: "confusion_matrix",
        call: |x, y| confusion_matrix(x, y, classes(x)),
        into: Some(|x, y, out| confusion_matrix_into(x, y, classes(x), out)),
    },
    Op {
        name: "weighted confusion_matrix",
        call: |x, y| confusion_matrix(x, x, ConfusionOptions::new().weights(y)),
        into: Some(|x, y, out| {
            confusion_matrix_into(x, x, ConfusionOptions::new().weights(y), out)
        }),
    },
    Op {
        name: "gather_nd of rows",
        call: |x, y| gather_nd(x, y.slice(1, ..1, 1)?, 0),
        into: Some(|x, y, out| gather_nd_into(x, y.slice(1, ..1, 1)?, 0, out)),
    },
    Op {
        name: "gather_nd of elements",
        call: |x, y| gather_nd(x, as_tuples(y)?, 1),
        into: Some(|x, y, out| gather_nd_into(x, as_tuples(y)?, 1, out)),
    },
    Op {
        name: "hamming",
        call: |x, y| hamming(x, y),
        into: Some(|x, y, out| hamming_into(x, y, out)),
    },
    Op {
        name: "hamming_rows",
        call: |x, y| hamming_rows(x, y),
        into: Some(|x, y, out| hamming_rows_into(x, y, out)),
    },
    Op {
        name: "hamming_pairs",
        call: |x, y| hamming_pairs(x, y),
        into: Some(|x, y, out| hamming_pairs_into(x, y, out)),
    },
    Op {
        name: "subtract",
        call: |x, y| broadcast(BinaryOp::Subtract, x, y),
        into: Some(|x, y, out| broadcast_into(BinaryOp::Subtract, x, y, out)),
    },
    Op {
        name: "power",
        call: |x, y| broadcast(BinaryOp::Power, x, y),
        into: Some(|x, y, out| broadcast_into(BinaryOp::Power, x, y, out)),
    },
    Op {
        name: "less",
        call: |x, y| broadcast(BinaryOp::Less, x, y),
        into: Some(|x, y, out| broadcast_into(BinaryOp::Less, x, y, out)),
    },
    Op {
        name: "copy",
        call: |x, _| x.to_contiguous(),
        into: Some(|x, _, mut out| out.copy_from(x)),
    },
    Op { name: "hamming_search", call: |x, y| Ok(hamming_search(x, y, 4)?.ids), into: None },
    Op { name: "pack_bits", call: |x, _| pack_bits(x), into: None },
    Op { name: "min_max", call: |x, _| Ok(min_max(x)?.to_tensor()), into: None },
    Op { name: "HistogramAccumulator", call: accumulated_histogram, into: None },
    Op { name: "ConfusionAccumulator", call: accumulated_confusion, into: None },
];

fn accumulated_histogram(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let options = HistogramOptions::new(5).range(1.0, 6.0);
    let mut seen = HistogramAccumulator::new(x.device(), x.dtype(), options)?;
    seen.update(x)?;
    seen.update(y)?;
    Ok(seen.histogram()?.counts)
}

fn accumulated_confusion(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let mut totals = ConfusionAccumulator::new(x.device(), x.shape()[1])?;
    totals.update(x, y)?;
    totals.update_scores(y.slice(1, ..1, 1)?.reshape(&y.shape()[..1])?, x, 1)?;
    totals.counts()
}

fn classes(input: &Tensor) -> usize {
    input.shape()[0].min(input.shape()[1])
}

fn as_tuples(matrix: &Tensor) -> Result<View<'_>> {
    matrix.reshape(&[matrix.shape(), &[1]].concat())
}

/// Two `i32` matrices whose elements are valid indices on both axes.
pub fn inputs(device: &Device, [rows, columns]: [usize; 2]) -> Result<[Tensor; 2]> {
    let mut rng = Rng::with_seed(1);
    let mut random = || {
        let elements = (0..rows * columns).map(|_| rng.i32(0..rows.min(columns) as i32));
        tensor(device, &elements.collect::<Vec<_>>(), &[rows, columns])
    };
    Ok([random()?, random()?])
}

/// A tensor's value, which can be compared.
#[derive(Debug, PartialEq)]
pub struct Value {
    pub dtype: DType,
    pub shape: Vec<usize>,
    bytes: Vec<u8>,
}

impl Value {
    pub fn of(tensor: &Tensor) -> Result<Self> {
        Ok(Self {
            dtype: tensor.dtype(),
            shape: tensor.shape().to_vec(),
            bytes: tensor.to_bytes()?,
        })
    }
}

impl Op {
    pub fn value(&self, x: &Tensor, y: &Tensor) -> Result<Value> {
        Value::of(&(self.call)(x, y)?)
    }

    /// What the twin makes of plain copies of the inputs.
    pub fn expected(&self, x: &Tensor, y: &Tensor) -> Result<Value> {
        self.value(&x.to_device(&Device::cpu())?, &y.to_device(&Device::cpu())?)
    }
}

/// Checks every op on these inputs against its twin.
pub fn assert_all_match(x: &Tensor, y: &Tensor) -> Result<()> {
    for op in OPS {
        assert!(op.value(x, y)? == op.expected(x, y)?, "{} of {x:?} {:?}", op.name, x.strides());
    }
    Ok(())
}
