//! Elements of any dtype, for printing.

use anyhow::{Result, bail};
use serde::{Serialize, Serializer};
use std::fmt;
use twinops::{DType, Element, Tensor, View, bf16, f16};

/// How many elements are fetched at a time, so that no second whole copy is made.
const CHUNK: usize = 1 << 18;

#[derive(Clone, Copy)]
pub enum Value {
    Bool(bool),
    Int(i128),
    Single(f32),
    Double(f64),
}

/// A contiguous tensor's elements, in flat pieces.
pub fn chunks(tensor: &Tensor) -> Result<impl Iterator<Item = Result<View<'_>>>> {
    let (flat, len) = (tensor.reshape(&[tensor.len()])?, tensor.len());
    Ok((0..len).step_by(CHUNK).map(move |at| Ok(flat.slice(0, at..len.min(at + CHUNK), 1)?)))
}

/// A contiguous tensor's elements, one by one.
pub fn values(tensor: &Tensor) -> Result<impl Iterator<Item = Result<Value>>> {
    Ok(chunks(tensor)?.flat_map(|chunk| {
        let (values, failure) = match chunk.and_then(|chunk| Value::all(&chunk)) {
            Ok(values) => (values, None),
            Err(error) => (Vec::new(), Some(Err(error))),
        };
        values.into_iter().map(Ok).chain(failure)
    }))
}

/// A contiguous tensor's elements, with wide ints rounded.
pub fn reals(tensor: &Tensor) -> Result<Vec<f64>> {
    values(tensor)?.map(|value| Ok(value?.real())).collect()
}

impl Value {
    /// The elements of a small tensor.
    pub fn all(tensor: &Tensor) -> Result<Vec<Self>> {
        fn each<T: Element>(tensor: &Tensor, value: fn(T) -> Value) -> Result<Vec<Value>> {
            Ok(tensor.to_vec()?.into_iter().map(value).collect())
        }
        fn int(int: impl Into<i128>) -> Value {
            Value::Int(int.into())
        }
        match tensor.dtype() {
            DType::Bool => each(tensor, Self::Bool),
            DType::I8 => each::<i8>(tensor, int),
            DType::I16 => each::<i16>(tensor, int),
            DType::I32 => each::<i32>(tensor, int),
            DType::I64 => each::<i64>(tensor, int),
            DType::U8 => each::<u8>(tensor, int),
            DType::U16 => each::<u16>(tensor, int),
            DType::U32 => each::<u32>(tensor, int),
            DType::U64 => each::<u64>(tensor, int),
            DType::F16 => each(tensor, |half: f16| Self::Single(half.into())),
            DType::BF16 => each(tensor, |half: bf16| Self::Single(half.into())),
            DType::F32 => each(tensor, Self::Single),
            DType::F64 => each(tensor, Self::Double),
            other => bail!("cannot print {other}"),
        }
    }

    pub fn real(self) -> f64 {
        match self {
            Self::Bool(truth) => truth.into(),
            Self::Int(int) => int as f64,
            Self::Single(real) => real.into(),
            Self::Double(real) => real,
        }
    }
}

/// In digits that read back as the same value.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Int(int) => write!(f, "{int}"),
            Self::Single(real) => write!(f, "{real:?}"),
            Self::Double(real) => write!(f, "{real:?}"),
        }
    }
}

/// Floats are widened, as that is how JSON is read.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Bool(truth) => serializer.serialize_bool(truth),
            Self::Int(int) => serializer.serialize_i128(int),
            real => serializer.serialize_f64(real.real()),
        }
    }
}
