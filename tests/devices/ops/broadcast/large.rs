//! More elements than 32 bits can number.

use crate::large::{LargeTest, Scale, assert_holds, differences, ramp, set};
use crate::support::{assert_refused, vector};
use crate::target::{Verdict, named};
use twinops::{BinaryOp, DType, Device, Tensor, broadcast};

pub const TESTS: &[LargeTest] = named![broadcast_in_a_line, broadcast_in_a_plane];

fn broadcast_in_a_line(device: &Device, scale: &Scale) -> Verdict {
    let (mut x, marks) = (scale.marked(device, 2i8, 3)?, scale.marks());
    assert_holds(&broadcast(BinaryOp::Add, &x, &x)?, 4i8, &marks.map(|at| (at, 6)))?;
    assert_holds(&broadcast(BinaryOp::Power, 2, &x)?, 4i8, &marks.map(|at| (at, 8)))?;
    let halves = broadcast(BinaryOp::Multiply, &x.slice(0, .., -1)?, &vector(device, &[0.5f32])?)?;
    assert_holds(&halves, 1f32, &marks.map(|at| (scale.len() - 1 - at, 1.5)))?;
    set(&mut x, scale.limit() + 1, -1i8)?;
    let refusal = broadcast(BinaryOp::Power, 2, &x);
    assert_refused(refusal, "negative_exponent", &format!("[{}]", scale.limit() + 1));
    Ok(())
}

fn broadcast_in_a_plane(device: &Device, scale: &Scale) -> Verdict {
    let (side, row) = (scale.side + 3, ramp(device, scale.side + 3)?);
    let below = broadcast(BinaryOp::Greater, &row.reshape(&[side, 1])?, &row)?;
    let nothing = Tensor::zeros(device, DType::Bool, &[])?;
    assert_eq!(differences(&below, &nothing)?, side * (side - 1) / 2);
    let off_diagonal = broadcast(BinaryOp::Xor, &below, &below.permute(&[1, 0])?)?;
    assert_eq!(differences(&off_diagonal, &nothing)?, side * (side - 1));
    let corner = off_diagonal.slice(0, side - 2.., 1)?.slice(1, side - 2.., 1)?;
    assert_eq!(corner.to_vec::<bool>()?, [false, true, true, false]);
    Ok(())
}
