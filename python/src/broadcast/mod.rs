//! The broadcasting ops: as the library defines them, and as NumPy does.

mod numpy_rules;
mod operand;
mod order;

use crate::arguments::{Argument, is_plain};
use crate::call::{Call, call};
use crate::{Object, exception, inputs};
use operand::Operand;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use twinops::unstable::Broadcast;
use twinops::{BinaryOp, DType, Tensor};

/// NumPy's function of that name.
#[pyfunction]
pub fn ufunc<'py>(
    name: &str,
    x: &Object<'py>,
    y: &Object<'py>,
    out: &Object<'py>,
    order: &str,
) -> PyResult<Object<'py>> {
    call(name, None, x.py(), [x, y, out], |call, arguments| {
        let op = numpy_rules::op_named(name).map_err(exception)?;
        apply(call, arguments, order, |operands, common| numpy_rules::step(op, operands, common))
    })
}

#[pyfunction]
pub fn binary_op<'py>(
    op: &str,
    x: &Object<'py>,
    y: &Object<'py>,
    out: &Object<'py>,
    order: &str,
) -> PyResult<Object<'py>> {
    call(op, None, x.py(), [x, y, out], |call, arguments| {
        let op = op.parse().map_err(exception)?;
        apply(call, arguments, order, |_, common| (op, common))
    })
}

/// `step` gives the op and the type to compute in, from the tensors' dtypes and the operands' common one.
fn apply<'a, 'py>(
    call: &Call<'a, 'py>,
    [x, y, out]: &'a [Argument<'a, 'py>; 3],
    order: &str,
    step: impl FnOnce([Option<DType>; 2], DType) -> (BinaryOp, DType),
) -> PyResult<Object<'py>> {
    if !matches!(order, "C" | "K") {
        return Err(PyValueError::new_err(format!("the order must be 'C' or 'K', not {order:?}")));
    }
    let first = (!is_plain(x.value) || is_plain(y.value)).then(|| call.tensor(x)).transpose()?;
    let second = (!is_plain(y.value)).then(|| call.tensor(y)).transpose()?;
    let tensors = [&first, &second].map(|tensor| tensor.as_ref().map(|tensor| tensor.view()));
    let [x, y] = [Operand::new(x.value, tensors[0]), Operand::new(y.value, tensors[1])];
    let common = Broadcast::common_dtype(x.of_its_kind(), y.of_its_kind());
    let (op, dtype) = step(tensors.map(|tensor| tensor.map(Tensor::dtype)), common);
    if !Broadcast::takes(op, dtype) {
        let refusal = Broadcast::new(op, x.of_its_kind(), y.of_its_kind(), dtype).err();
        return Err(PyTypeError::new_err(refusal.map(|error| error.to_string())));
    }
    let broadcast = Broadcast::new(op, x.fitted(op, dtype)?, y.fitted(op, dtype)?, dtype);
    let broadcast = broadcast.map_err(exception)?;
    if !out.value.is_none() {
        let (dtype, shape) = (broadcast.result_dtype(), broadcast.shape().to_vec());
        return call.overwrite(out, dtype, &shape, |out| broadcast.run_into(&out));
    }
    match (order == "K" && call.can_permute())
        .then(|| order::of_inputs(broadcast.shape(), tensors))
        .flatten()
    {
        Some(axes) => in_order(call, broadcast, &axes),
        None => call.made(|| broadcast.run_anew()),
    }
}

/// A result that has these axes in memory, from the outermost.
fn in_order<'py>(
    call: &Call<'_, 'py>,
    broadcast: Broadcast<'_>,
    axes: &[usize],
) -> PyResult<Object<'py>> {
    let in_memory = call.made(|| broadcast.run_permuted(axes))?;
    let mut back: Vec<_> = (0..axes.len()).collect();
    back.sort_by_key(|&place| axes[place]);
    inputs(call.py, "permuted", (in_memory, PyTuple::new(call.py, back)?))
}
