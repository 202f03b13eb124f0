//! Small tensors whose rows lie further apart than 32 bits can say. On the CPU the memory between
//! them is never touched, so this is quick anywhere.

use super::{LargeTest, Scale};
use crate::every_op::{Value, assert_all_match, forms, inputs};
use crate::target::{Verdict, named};
use twinops::{DType, Device, Result, Tensor, ViewMut};

pub const TESTS: &[LargeTest] = named![inputs_far_apart, outputs_far_apart];

/// Memory for a tensor of `shape` in which one step on the first axis passes the limit or, if there
/// are many, all of them together.
fn room(device: &Device, scale: &Scale, dtype: DType, shape: &[usize]) -> Result<Tensor> {
    let gap = 2 * scale.limit() / shape[0].saturating_sub(1).max(2) / dtype.size();
    Tensor::zeros(device, dtype, &[shape[0], shape[1..].iter().product::<usize>() + gap])
}

/// The ends of the room's rows.
fn spread<'a>(room: &'a mut Tensor, shape: &[usize], step: isize) -> Result<ViewMut<'a>> {
    let gap = room.shape()[1] - shape[1..].iter().product::<usize>();
    room.view_mut().slice(1, gap.., 1)?.reshape(shape)?.slice(0, .., step)
}

fn inputs_far_apart(device: &Device, scale: &Scale) -> Verdict {
    for shape in [[3, 68], [36, 20]] {
        let ([x, y], mut room) = (inputs(device, shape)?, room(device, scale, DType::I32, &shape)?);
        for step in [1, -1] {
            let mut far = spread(&mut room, &shape, step)?;
            far.copy_from(&x)?;
            assert_eq!(Value::of(&far)?, Value::of(&x)?);
            assert_all_match(&far, &y)?;
            assert_all_match(&*y.permute(&[1, 0])?, &*far.view().permute(&[1, 0])?)?;
            assert_all_match(&*far.view().permute(&[1, 0])?, &*y.permute(&[1, 0])?)?;
            assert_all_match(&y, &far)?;
        }
    }
    Ok(())
}

fn outputs_far_apart(device: &Device, scale: &Scale) -> Verdict {
    for (shape, step) in [([3, 68], 1), ([3, 68], -1), ([36, 20], -1)] {
        let [x, y] = inputs(device, shape)?;
        for (op, into) in forms().iter().filter_map(|op| Some((op, op.into?))) {
            let expected = op.expected(&x, &y)?;
            if !expected.shape.is_empty() {
                let mut room = room(device, scale, expected.dtype, &expected.shape)?;
                let mut out = spread(&mut room, &expected.shape, step)?;
                into(&x, &y, out.view_mut())?;
                assert!(Value::of(&out)? == expected, "{} into {:?}", op.name, out.strides());
            }
        }
    }
    Ok(())
}
