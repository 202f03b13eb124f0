//! Each kernel, on the smallest inputs that reach it on an H100.

use crate::sanitizer::{Bench, Part};
use twinops::{DType, Result, gather_nd};

pub const PARTS: &[Part] = &[("gather", &["gather_", "lookup_"], gathers)];

fn gathers(bench: &mut Bench<'_>) -> Result<()> {
    let rows = bench.random(DType::I64, &[301, 1], 20)?;
    for width in [3, 6, 12, 24, 48, 77] {
        let table = bench.random(DType::I8, &[20, width], 3)?;
        bench.keep(&gather_nd(&table, &rows, 0)?)?;
    }
    assert!(gather_nd(bench.random(DType::I8, &[19], 3)?, &rows, 0).is_err());
    Ok(())
}
