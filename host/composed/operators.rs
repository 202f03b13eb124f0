//! Rust's operators on tensors. Each is a [`broadcast`], and gives a `Result`.

use crate::elementwise::IntoOperand;
use crate::{BinaryOp, DType, Result, Tensor, View, broadcast};
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub};

/// For `bool`s, the bitwise ops are the logical ones.
fn apply<'x, 'y>(op: BinaryOp, x: impl IntoOperand<'x>, y: impl IntoOperand<'y>) -> Result<Tensor> {
    x.with(|x| {
        y.with(|y| {
            let op = match (op, x.0.promoted_with(y.0)) {
                (BinaryOp::BitwiseAnd, DType::Bool) => BinaryOp::And,
                (BinaryOp::BitwiseOr, DType::Bool) => BinaryOp::Or,
                (BinaryOp::BitwiseXor, DType::Bool) => BinaryOp::Xor,
                _ => op,
            };
            broadcast(op, x, y)
        })
    })
}

fn invert(x: &Tensor) -> Result<Tensor> {
    match x.dtype() {
        DType::Bool => x ^ true,
        dtype if dtype.is_signed_int() => x ^ -1,
        dtype => x ^ (u64::MAX >> (64 - 8 * dtype.size())),
    }
}

macro_rules! operators {
    ($($tensor:ty),+) => {$(
        operators!($tensor: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Fmod,
            BitAnd bitand BitwiseAnd, BitOr bitor BitwiseOr, BitXor bitxor BitwiseXor,
            Shl shl ShiftLeft, Shr shr ShiftRight);

        impl Neg for $tensor {
            type Output = Result<Tensor>;

            fn neg(self) -> Result<Tensor> {
                self * -1
            }
        }

        impl Not for $tensor {
            type Output = Result<Tensor>;

            fn not(self) -> Result<Tensor> {
                invert(self.as_ref())
            }
        }
    )+};
    ($tensor:ty: $($trait:ident $method:ident $op:ident),+) => {$(
        impl<'y, Y: IntoOperand<'y>> $trait<Y> for $tensor {
            type Output = Result<Tensor>;

            fn $method(self, y: Y) -> Result<Tensor> {
                apply(BinaryOp::$op, self, y)
            }
        }

        // One type of each class, or a literal on the left would need a suffix.
        operators!(i64, $tensor: $trait $method $op);
        operators!(f64, $tensor: $trait $method $op);
    )+};
    ($number:ty, $tensor:ty: $trait:ident $method:ident $op:ident) => {
        impl $trait<$tensor> for $number {
            type Output = Result<Tensor>;

            fn $method(self, y: $tensor) -> Result<Tensor> {
                apply(BinaryOp::$op, self, y)
            }
        }
    };
}

operators!(Tensor, &Tensor, View<'_>, &View<'_>);
