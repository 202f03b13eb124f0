//! Each kernel, on the smallest inputs that reach it on an H100.

use crate::sanitizer::{Bench, Part, number_dtypes};
use twinops::{BinaryOp, DType, Result, broadcast, broadcast_into};

pub const PARTS: &[Part] = &[
    ("broadcast_vector", &["broadcast_vector"], |bench| broadcasts(bench, BinaryOp::Add, 512)),
    ("broadcast_general", &["broadcast_general"], |bench| broadcasts(bench, BinaryOp::Add, 333)),
    ("broadcast_costly", &["broadcast_"], costly_broadcasts),
];

fn broadcasts(bench: &mut Bench<'_>, op: BinaryOp, len: usize) -> Result<()> {
    number_dtypes().try_for_each(|dtype| {
        let (x, y) = (bench.random(dtype, &[3, len], 60)?, bench.random(dtype, &[len + 1], 60)?);
        bench.keep(&broadcast(op, &x, &y.slice(0, 1.., 1)?)?)
    })
}

fn costly_broadcasts(bench: &mut Bench<'_>) -> Result<()> {
    broadcasts(bench, BinaryOp::FloorDivide, 99)?;
    broadcasts(bench, BinaryOp::FloorDivide, 96)?;
    let exponents = broadcast(BinaryOp::Subtract, &bench.random(DType::I32, &[99], 9)?, 1)?;
    assert!(broadcast(BinaryOp::Power, 2, &exponents).is_err());
    let (signed, unsigned) =
        (bench.random(DType::I64, &[99], 9)?, bench.random(DType::U64, &[99], 9)?);
    bench.keep(&broadcast(BinaryOp::Less, &signed, &unsigned)?)?;
    // With `x` at 0 the result is exact.
    number_dtypes().filter(|dtype| dtype.is_float()).try_for_each(|dtype| {
        let (y, mut out) = (bench.random(dtype, &[99], 9)?, bench.random(dtype, &[99], 9)?);
        broadcast_into(BinaryOp::LowerGamma, 0, &broadcast(BinaryOp::Maximum, &y, 1)?, &mut out)?;
        bench.keep(&out)
    })
}
