//! What an element-wise op takes: a tensor or a plain number.

use crate::dtype::promotion::{int_bits, result_type};
use crate::{DType, Tensor, View, ViewMut, bf16, f16};
use std::fmt;
use twinops_kernels::cast::float_bits;
use twinops_kernels::number::promotes_to;

/// A borrowed tensor, or a plain `bool`, int or float. It is made by `From`.
///
/// A plain number is 0-d and adopts the tensor's type, as a Python number does in NumPy 2: only its
/// class counts, not its Rust type. An int makes a `bool` tensor `i64`, and a float makes a `bool`
/// or int tensor `f64`. An int that the type cannot hold is compared exactly, and refused in
/// arithmetic. Two plain numbers give a CPU tensor.
///
/// ```
/// use twinops::{BinaryOp, DType, View, broadcast};
///
/// let pixels = View::from_slice(&[0u8, 255], &[2])?;
/// assert_eq!(broadcast(BinaryOp::Subtract, 255, &pixels)?.to_vec::<u8>()?, [255, 0]);
/// assert_eq!(broadcast(BinaryOp::Multiply, &pixels, 0.5)?.dtype(), DType::F64);
/// assert_eq!(broadcast(BinaryOp::Less, &pixels, 256)?.to_vec::<bool>()?, [true, true]);
/// assert!(broadcast(BinaryOp::Add, &pixels, 256).is_err());
/// # Ok::<(), twinops::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a>(pub(crate) Value<'a>);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    Tensor(&'a Tensor),
    Number(Number),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Bool(bool),
    Int(i128),
    Float(f64),
}

impl<'a> Value<'a> {
    pub fn tensor(self) -> Option<&'a Tensor> {
        match self {
            Self::Tensor(tensor) => Some(tensor),
            Self::Number(_) => None,
        }
    }

    pub fn shape(self) -> &'a [usize] {
        self.tensor().map_or(&[], Tensor::shape)
    }

    /// Whether it can be read as that type. An int's value is judged later.
    pub fn promotes_to(self, dtype: DType) -> bool {
        match self {
            Self::Tensor(tensor) => promotes_to(tensor.dtype(), dtype),
            Self::Number(number) => number.adopting(dtype) == dtype,
        }
    }

    /// The type that this operand and `other` are computed in.
    pub fn promoted_with(self, other: Self) -> DType {
        match (self, other) {
            (Self::Tensor(x), Self::Tensor(y)) => result_type(x.dtype(), y.dtype()),
            (Self::Tensor(tensor), Self::Number(number))
            | (Self::Number(number), Self::Tensor(tensor)) => number.adopting(tensor.dtype()),
            (Self::Number(x), Self::Number(y)) => x.adopting(y.adopting(DType::Bool)),
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tensor(tensor) => write!(f, "{}", tensor.dtype()),
            Self::Number(Number::Bool(value)) => write!(f, "{value}"),
            Self::Number(Number::Int(value)) => write!(f, "{value}"),
            Self::Number(Number::Float(value)) => write!(f, "{value:?}"),
        }
    }
}

impl Number {
    pub fn adopting(self, dtype: DType) -> DType {
        match self {
            Self::Int(_) if dtype == DType::Bool => DType::I64,
            Self::Float(_) if !dtype.is_float() => DType::F64,
            _ => dtype,
        }
    }

    pub fn truth(self) -> Self {
        match self {
            Self::Bool(_) => self,
            Self::Int(value) => Self::Bool(value != 0),
            Self::Float(value) => Self::Bool(value != 0.0),
        }
    }

    /// Its bits in a type that it adopts, or the value of an int that does not fit.
    pub fn bits(self, dtype: DType) -> Result<u64, i128> {
        match self {
            Self::Bool(value) => Self::Int(value.into()).bits(dtype),
            Self::Int(value) if dtype.is_float() => Ok(float_bits(dtype, value as f64)),
            Self::Int(value) => int_bits(dtype, value).ok_or(value),
            Self::Float(value) => Ok(float_bits(dtype, value)),
        }
    }
}

impl<'a> From<&'a Tensor> for Operand<'a> {
    fn from(tensor: &'a Tensor) -> Self {
        Self(Value::Tensor(tensor))
    }
}

impl<'a> From<&'a View<'_>> for Operand<'a> {
    fn from(view: &'a View<'_>) -> Self {
        Self(Value::Tensor(view))
    }
}

impl<'a> From<&'a ViewMut<'_>> for Operand<'a> {
    fn from(view: &'a ViewMut<'_>) -> Self {
        Self(Value::Tensor(view))
    }
}

impl From<usize> for Operand<'_> {
    fn from(number: usize) -> Self {
        (number as u64).into()
    }
}

impl From<isize> for Operand<'_> {
    fn from(number: isize) -> Self {
        (number as i64).into()
    }
}

macro_rules! plain_numbers {
    ($class:ident: $($rust:ty),+) => {$(
        impl From<$rust> for Operand<'_> {
            fn from(number: $rust) -> Self {
                Self(Value::Number(Number::$class(number.into())))
            }
        }
    )+};
}

plain_numbers!(Bool: bool);
plain_numbers!(Int: i8, i16, i32, i64, i128, u8, u16, u32, u64);
plain_numbers!(Float: f16, bf16, f32, f64);

/// What a broadcast takes: whatever converts into an [`Operand`], or a tensor or view by value.
pub trait IntoOperand<'a> {
    #[doc(hidden)]
    fn with<R>(self, work: impl FnOnce(Operand<'_>) -> R) -> R;
}

impl<'a, T: Into<Operand<'a>>> IntoOperand<'a> for T {
    fn with<R>(self, work: impl FnOnce(Operand<'_>) -> R) -> R {
        work(self.into())
    }
}

macro_rules! by_value {
    ($($tensor:ty),+) => {$(
        impl IntoOperand<'_> for $tensor {
            fn with<R>(self, work: impl FnOnce(Operand<'_>) -> R) -> R {
                work((&self).into())
            }
        }
    )+};
}

by_value!(Tensor, View<'_>, ViewMut<'_>);
