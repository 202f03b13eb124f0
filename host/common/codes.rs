//! Tensors whose rows are binary codes: what two must have in common, and how a row lies in memory.

use crate::layout::indexing::widest_unit;
use crate::{Error, Result, Tensor};
use std::ops::Range;
use twinops_kernels::codes::Codes;
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_runtime::global;

/// How the elements of one row lie in `x` and `y`.
#[derive(Clone, Copy, Debug)]
pub struct Code {
    pub len: usize,
    pub element_size: usize,
    /// In bytes.
    pub strides: [isize; 2],
}

impl Code {
    pub fn of(x: &Tensor, y: &Tensor) -> Self {
        let (len, element_size) = (x.shape()[x.shape().len() - 1], x.dtype().size());
        let stride = |codes: &Tensor| match len {
            0 | 1 => element_size as isize,
            _ => codes.byte_stride(codes.shape().len() - 1),
        };
        Self { len, element_size, strides: [x, y].map(stride) }
    }

    pub fn bytes(self) -> usize {
        self.len * self.element_size
    }

    pub fn is_contiguous(self) -> bool {
        self.strides == [self.element_size as isize; 2]
    }
}

pub fn check_operands(op: &'static str, x: &Tensor, y: &Tensor) -> Result<()> {
    if x.dtype() != y.dtype() || !x.dtype().is_int() {
        let reason =
            format!("both inputs must have one int dtype, not {} and {}", x.dtype(), y.dtype());
        return Err(Error::invalid(op, reason));
    }
    x.device().check_same(op, y.device())
}

/// The shapes of `x` and `y` without their rows.
pub fn check_rows<'a>(op: &'static str, x: &'a Tensor, y: &'a Tensor) -> Result<[&'a [usize]; 2]> {
    check_operands(op, x, y)?;
    let (Some((x_len, x_rows)), Some((y_len, y_rows))) =
        (x.shape().split_last(), y.shape().split_last())
    else {
        return Err(Error::invalid(op, "a 0-d tensor has no rows"));
    };
    if x_len != y_len {
        return Err(Error::shapes(op, "the last axes must be equal", x.shape(), y.shape()));
    }
    let bits = 8 * Code::of(x, y).bytes();
    if bits > i32::MAX as usize {
        return Err(Error::invalid(
            op,
            format!("rows of {bits} bits could overflow an i32 distance"),
        ));
    }
    Ok([x_rows, y_rows])
}

/// The rows in each of two matrices of codes.
pub fn count_rows(op: &'static str, x: &Tensor, y: &Tensor) -> Result<[usize; 2]> {
    match check_rows(op, x, y)? {
        [&[m], &[n]] => Ok([m, n]),
        _ => {
            let reason =
                format!("both inputs must have two axes, not {:?} and {:?}", x.shape(), y.shape());
            Err(Error::invalid(op, reason))
        }
    }
}

/// Some rows of a matrix.
pub fn rows_as_codes(matrix: &Tensor, rows: Range<usize>) -> Codes {
    let (code, row_stride) = (Code::of(matrix, matrix), matrix.byte_stride(0));
    Codes {
        first: global(matrix.address.wrapping_add_signed(rows.start as isize * row_stride)),
        count: rows.len() as u64,
        bytes: code.bytes() as u32,
        row_stride: row_stride as i64,
        element_stride: code.strides[0] as i64,
        size_bits: code.element_size.ilog2(),
        aligned: code.is_contiguous()
            && widest_unit([matrix.address, row_stride as usize]) == VECTOR_BYTES,
    }
}
