//! The binary ops.

mod costly;
mod in_place;
mod large;
mod refusals;
mod sanitizer;

use crate::every_op::{Form, Value};
use crate::foreign_bools::{assert_alike, odd_and_plain};
use crate::layouts::Layout;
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
        named![
            foreign_bools_in_every_op,
            odd_rows_against_a_row_a_column_and_a_transpose,
            a_transpose_with_few_long_rows
        ],
    );
    [bools, costly::trials(), in_place::trials(), refusals::trials()]
        .into_iter()
        .flatten()
        .collect()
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

/// A thread loads four rows of a column at once, but the last column has no room for a fourth.
fn a_transpose_with_few_long_rows(device: &Device) -> Verdict {
    let mut rng = fastrand::Rng::with_seed(1);
    for (dtype, rows) in [(DType::U8, 5), (DType::U8, 7), (DType::I16, 6)] {
        let shape = [rows, 1024];
        let bytes: Vec<_> = (0..rows * shape[1] * dtype.size()).map(|_| rng.u8(..)).collect();
        let x = Tensor::from_bytes(&bytes, dtype, &shape)?;
        let mut turned = Layout::Transposed.apply(&x, device)?;
        let found = broadcast(BinaryOp::Add, &x.to_device(device)?, &*turned.view()?)?;
        let expected = broadcast(BinaryOp::Add, &x, &x)?;
        assert!(Value::of(&found)? == Value::of(&expected)?, "{rows} rows of {dtype}");
    }
    Ok(())
}

/// Large enough for the plans that take further launches.
fn odd_rows_against_a_row_a_column_and_a_transpose(device: &Device) -> Verdict {
    let total = if device.to_string().starts_with("cuda") { 4 << 20 } else { 6000 };
    let mut rng = fastrand::Rng::with_seed(1);
    let mut random = |dtype: DType, shape: [usize; 2]| {
        let bytes: Vec<_> = (0..shape[0] * shape[1] * dtype.size()).map(|_| rng.u8(..)).collect();
        Tensor::from_bytes(&bytes, dtype, &shape)
    };
    for (dtype, width) in [
        (DType::U8, 3),
        (DType::U8, 48),
        (DType::U8, 17),
        (DType::U8, 100),
        (DType::I16, 36),
        (DType::I16, 6),
        (DType::I16, 11),
        (DType::I32, 67),
    ] {
        // For some widths, the columns of a transposed source are misaligned.
        let shape = [total / width / 4 * 4 + width % 8 / 4, width];
        let x = random(dtype, shape)?;
        for (other, layout) in [
            ([1, width], Layout::Mirrored),
            ([shape[0], 1], Layout::Contiguous),
            (shape, Layout::Transposed),
        ] {
            let y = random(dtype, other)?;
            let expected = broadcast(BinaryOp::Subtract, &x, &y)?;
            for own in [Layout::Contiguous, Layout::Misaligned] {
                let (mut x, mut y) = (own.apply(&x, device)?, layout.apply(&y, device)?);
                broadcast_in_place(BinaryOp::Subtract, x.view()?, &*y.view()?)?;
                let is_right = Value::of(&*x.view()?)? == Value::of(&expected)?;
                assert!(is_right, "{own:?} rows of {width} {dtype}, against {layout:?}");
            }
        }
    }
    Ok(())
}
