//! An operand may share memory with the tensor that is changed in place.

use crate::every_op::{Value, inputs};
use crate::overlap::{Arena, SIDE};
use crate::support::{assert_refused, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{BinaryOp, DType, Device, broadcast, broadcast_in_place};

pub fn trials() -> Vec<Trial> {
    let tests = named![
        an_operand_may_lie_on_what_is_changed_in_place,
        an_exponent_is_reported_though_its_result_would_replace_it
    ];
    on_each(&[Target::Cpu, Target::Tiny, Target::Gpu], "broadcast", tests)
}

fn an_operand_may_lie_on_what_is_changed_in_place(device: &Device) -> Verdict {
    let [x, _] = inputs(device, [SIDE; 2])?;
    for op in [BinaryOp::Add, BinaryOp::ReverseSubtract, BinaryOp::Power] {
        let arena = Arena::holding(&x)?;
        let mut changed = arena.tensor(0, DType::I32, x.shape())?;
        let [same, shifted] = [0, 4].map(|offset| arena.tensor(offset, DType::I32, x.shape()));
        let (same, shifted) = (same?, shifted?);
        let (turned, first_row) = (same.permute(&[1, 0])?, same.slice(0, ..1, 1)?);
        for y in [&same, &shifted, &turned, &first_row] {
            changed.view_mut().copy_from(&x)?;
            let expected = Value::of(&broadcast(op, &x, y)?)?;
            broadcast_in_place(op, &mut changed, y)?;
            assert!(Value::of(&changed)? == expected, "{op} with strides {:?}", y.strides());
        }
    }
    Ok(())
}

fn an_exponent_is_reported_though_its_result_would_replace_it(device: &Device) -> Verdict {
    let arena = Arena::holding(&vector(device, &[2, -2])?)?;
    let (mut x, y) = (arena.tensor(0, DType::I32, &[2])?, arena.tensor(0, DType::I32, &[2])?);
    let result = broadcast_in_place(BinaryOp::Power, &mut x, &y);
    assert_refused(result, "negative_exponent", "exponent -2 at position [1]");
    Ok(())
}
