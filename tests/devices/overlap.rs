//! An output may share memory with an input. The result is as if the input had been read first.

use crate::every_op::{Value, forms, inputs};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use std::sync::Arc;
use twinops::{DType, Device, Result, Tensor};

pub fn trials() -> Vec<Trial> {
    let tests = named![an_output_may_lie_on_either_input];
    on_each(&[Target::Cpu, Target::Tiny, Target::Gpu], "overlap", tests)
}

pub const SIDE: usize = 40;

/// Memory with room for an input and then any result.
pub struct Arena(Arc<Tensor>);

impl Arena {
    pub fn holding(input: &Tensor) -> Result<Self> {
        let arena = Self(Arc::new(Tensor::zeros(input.device(), DType::U64, &[2 * SIDE * SIDE])?));
        arena.tensor(0, input.dtype(), input.shape())?.view_mut().copy_from(input)?;
        Ok(arena)
    }

    /// A contiguous tensor that starts `offset` bytes in.
    pub fn tensor(&self, offset: usize, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        assert!(offset + shape.iter().product::<usize>() * dtype.size() <= 8 * self.0.len());
        let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>() as isize;
        let strides: Vec<_> = (0..shape.len()).map(stride).collect();
        let first = self.0.as_ptr().cast_mut().wrapping_byte_add(offset);
        // SAFETY: the elements are within the arena, and only one op at a time uses it.
        unsafe {
            Tensor::from_raw_parts(self.0.device(), first, dtype, shape, &strides, self.0.clone())
        }
    }
}

fn an_output_may_lie_on_either_input(device: &Device) -> Verdict {
    let [x, y] = inputs(device, [SIDE; 2])?;
    for (op, into) in forms().iter().filter_map(|op| Some((op, op.into?))) {
        let expected = op.expected(&x, &y)?;
        for (offset, step) in [(0, 1), (0, -1), (8, 1), (2 * SIDE * SIDE, 1)] {
            for side in 0..2 {
                let (mut operands, shape) = ([&x, &y], x.shape());
                let arena = Arena::holding(operands[side])?;
                let shared = arena.tensor(0, DType::I32, shape)?;
                operands[side] = &shared;
                let mut memory = arena.tensor(offset, expected.dtype, &expected.shape)?;
                let mut out = match expected.shape.len() {
                    0 => memory.view_mut(),
                    _ => memory.view_mut().slice(0, .., step)?,
                };
                into(operands[0], operands[1], out.view_mut())?;
                let place = format!("{offset} bytes into input {side}, in steps of {step}");
                assert!(Value::of(&out)? == expected, "{}, {place}", op.name);
            }
        }
    }
    Ok(())
}
