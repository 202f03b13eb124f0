//! A request as a call of an op, in its `_into` form if it has one.

use crate::request::{HammingMode, Op, Operand, Request};
use crate::{Call, pipeline_call};
use anyhow::{Context, Result, bail};
use twinops::{BinaryOp, ConfusionOptions, DType, Device, HistogramOptions, Tensor};

/// # Safety
/// While the call lives, each lent operand must meet the contract of [`Tensor::from_raw_parts`].
pub unsafe fn prepare(device: &Device, request: &Request) -> Result<Call> {
    // SAFETY: the caller's contract.
    let tensor = |operand| unsafe { tensor(device, operand) };
    let inputs = request.inputs.iter().map(tensor).collect::<Result<Vec<_>>>()?;
    let out = tensor(&request.output)?;
    Ok(match (&request.op, inputs.len()) {
        (&Op::Histogram { bins, range }, 1) => {
            let options = HistogramOptions::new(bins).f16_as_f32(true);
            let options = range.map_or(options, |(low, high)| options.range(low, high));
            bind(inputs, out, move |t, out| twinops::histogram_into(&t[0], options, out).map(drop))
        }
        (&Op::ConfusionMatrix { classes }, 2 | 3) => bind(inputs, out, move |t, out| {
            let options = ConfusionOptions::new().classes(classes);
            let options = t.get(2).map_or(options, |weights| options.weights(weights));
            twinops::confusion_matrix_into(&t[0], &t[1], options, out)
        }),
        (&Op::GatherNd { batch_dims }, 2) => {
            bind(inputs, out, move |t, out| twinops::gather_nd_into(&t[0], &t[1], batch_dims, out))
        }
        (&Op::Hamming { mode }, 2) => bind(inputs, out, move |t, out| match mode {
            HammingMode::Total => twinops::hamming_into(&t[0], &t[1], out),
            HammingMode::Rows => twinops::hamming_rows_into(&t[0], &t[1], out),
            HammingMode::Pairs => twinops::hamming_pairs_into(&t[0], &t[1], out),
        }),
        (Op::Broadcast { function }, 2) => {
            let op = binary_op(function)?;
            bind(inputs, out, move |t, out| twinops::broadcast_into(op, &t[0], &t[1], out))
        }
        (&Op::ConfusionUpdate { classes, batch }, 2) => {
            pipeline_call::confusion_update(device, inputs, classes, batch, out)?
        }
        (&Op::ScoresUpdate { classes, class_axis }, 2) => {
            pipeline_call::scores_update(device, inputs, classes, class_axis, out)?
        }
        (&Op::HistogramUpdate { bins, range: (low, high) }, 1) => {
            let options = HistogramOptions::new(bins).range(low, high);
            pipeline_call::histogram_update(device, inputs, options, out)?
        }
        (Op::PackBits {}, 1) => pipeline_call::pack_bits(inputs, out),
        (&Op::HammingSearch { k }, 2) => pipeline_call::hamming_search(inputs, k, out),
        (_, count) => bail!("the op does not take {count} inputs"),
    })
}

fn bind(
    inputs: Vec<Tensor>,
    mut out: Tensor,
    op: impl Fn(&[Tensor], &mut Tensor) -> twinops::Result<()> + Send + 'static,
) -> Call {
    Call(Box::new(move || Ok(op(&inputs, &mut out)?)))
}

fn binary_op(function: &str) -> Result<BinaryOp> {
    // In the workloads "xor" is Python's `^`; twinops' op of that name is the logical one.
    let name = if function == "xor" { "bitwise_xor" } else { function };
    BinaryOp::all().find(|op| op.name() == name).with_context(|| format!("no op is named {name:?}"))
}

/// # Safety
/// As for [`prepare`].
unsafe fn tensor(device: &Device, Operand { dtype, shape, memory }: &Operand) -> Result<Tensor> {
    let found = DType::ALL.iter().find(|known| known.name() == dtype);
    let &dtype = found.with_context(|| format!("no dtype is named {dtype:?}"))?;
    let Some(memory) = memory else { return Ok(Tensor::zeros(device, dtype, shape)?) };
    let device = if memory.host { &Device::cpu() } else { device };
    let first = std::ptr::with_exposed_provenance_mut(memory.address);
    // SAFETY: the caller's contract.
    Ok(unsafe { Tensor::from_raw_parts(device, first, dtype, shape, &memory.strides, ()) }?)
}
