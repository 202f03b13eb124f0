//! Every op as a function of the same two inputs, for the tests that treat them all alike.

use crate::suite::suites;
use crate::support::tensor;
use fastrand::Rng;
use std::fmt::Debug;
use std::sync::LazyLock;
use twinops::{DType, Device, Result, Tensor, ViewMut};

pub type IntoForm = fn(&Tensor, &Tensor, ViewMut<'_>) -> Result<()>;

/// One way to call an op on two [`inputs`].
pub struct Form {
    pub name: &'static str,
    pub call: fn(&Tensor, &Tensor) -> Result<Tensor>,
    pub into: Option<IntoForm>,
}

/// Those of every op, and a copy.
pub fn forms() -> &'static [&'static Form] {
    const COPY: Form = Form {
        name: "copy",
        call: |x, _| x.to_contiguous(),
        into: Some(|x, _, mut out| out.copy_from(x)),
    };
    static FORMS: LazyLock<Vec<&Form>> = LazyLock::new(|| {
        suites().into_iter().flat_map(|suite| suite.forms).chain([&COPY]).collect()
    });
    &FORMS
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

impl Form {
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
    for op in forms() {
        assert!(op.value(x, y)? == op.expected(x, y)?, "{} of {x:?} {:?}", op.name, x.strides());
    }
    Ok(())
}
