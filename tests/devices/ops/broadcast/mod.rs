//! The binary ops.

mod in_place;
mod large;
mod refusals;
mod sanitizer;

use crate::every_op::{Form, Value};
use crate::foreign_bools::{assert_alike, odd_and_plain};
use crate::suite::Suite;
use crate::support::{is_shareable, tensor};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    BinaryOp, DType, Device, Operand, Tensor, broadcast, broadcast_in_place, broadcast_into,
};

inventory::submit!(SUITE);

const SUITE: Suite = Suite {
    name: "broadcast",
    trials,
    forms: FORMS,
    outputs: &[
        (|x, out| broadcast_into(BinaryOp::Add, x, 1, out), &[2, 2]),
        (|x, out| broadcast_in_place(BinaryOp::Add, out, x), &[2, 2]),
    ],
    absurd: refusals::ABSURD,
    large: large::TESTS,
    sanitizer: sanitizer::PARTS,
    ..Suite::EMPTY
};

const _: () = is_shareable::<Operand>();

const FORMS: &[Form] = &[
    Form {
        name: "subtract",
        call: |x, y| broadcast(BinaryOp::Subtract, x, y),
        into: Some(|x, y, out| broadcast_into(BinaryOp::Subtract, x, y, out)),
    },
    Form {
        name: "power",
        call: |x, y| broadcast(BinaryOp::Power, x, y),
        into: Some(|x, y, out| broadcast_into(BinaryOp::Power, x, y, out)),
    },
    Form {
        name: "less",
        call: |x, y| broadcast(BinaryOp::Less, x, y),
        into: Some(|x, y, out| broadcast_into(BinaryOp::Less, x, y, out)),
    },
];

fn trials() -> Vec<Trial> {
    let bools = on_each(
        &[Target::Cpu, Target::Tiny, Target::Gpu],
        "broadcast",
        named![foreign_bools_in_every_op],
    );
    [bools, in_place::trials(), refusals::trials()].into_iter().flatten().collect()
}

fn foreign_bools_in_every_op(device: &Device) -> Verdict {
    let pair = odd_and_plain(device, 2)?;
    for op in BinaryOp::all() {
        assert_alike(op.name(), &pair, |x| broadcast(op, x, &x.slice(0, .., -1)?))?;
        assert_alike(op.name(), &pair, |x| broadcast(op, x, true))?;
        assert_alike(op.name(), &pair, |x| broadcast(op, &tensor(x.device(), &[3u8], &[])?, x))?;
    }
    for dtype in DType::ALL.iter().filter(|&&dtype| dtype != DType::Bool) {
        assert_alike(dtype.name(), &pair, |x| {
            broadcast(BinaryOp::Add, x, &Tensor::zeros(x.device(), *dtype, &[])?)
        })?;
    }
    let [mut odd, plain] = pair;
    broadcast_in_place(BinaryOp::Equal, &mut odd, true)?;
    assert_eq!(Value::of(&odd)?, Value::of(&plain)?);
    Ok(())
}
