//! The ends of a range as NumPy takes them. A scalar's dtype decides the type of the edges, the type
//! that they are worked out in, and the type in which it is compared with the data.

use crate::dtype::promotion::result_type;
use crate::{DType, Element, Error, Result, Tensor};
use std::cmp::Ordering;
use twinops_kernels::dtype::{float_value, int_value};
use twinops_kernels::keys::{KeyRange, Order};
use twinops_kernels::ops::histogram::binning::{Binning, Bins, Precision, TypedRange};

/// One end of a [`typed_range`](crate::HistogramOptions::typed_range).
///
/// Made from an [`Element`], or from a tensor of one, it has that dtype, as a NumPy scalar has. A
/// plain one has none, as a Python number has not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RangeEnd {
    number: Number,
    dtype: Option<DType>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Number {
    Int(i128),
    Float(f64),
}

impl RangeEnd {
    /// An int with no dtype. It is compared exactly with int data.
    pub fn plain_int(value: i128) -> Self {
        Self { number: Number::Int(value), dtype: None }
    }

    /// A float with no dtype.
    pub fn plain_float(value: f64) -> Self {
        Self { number: Number::Float(value), dtype: None }
    }

    fn of_bytes(dtype: DType, bytes: &[u8]) -> Self {
        Self::of_bits(dtype, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    fn of_bits(dtype: DType, bits: u64) -> Self {
        let number = match dtype.is_float() {
            true => Number::Float(float_value(dtype, bits)),
            false => Number::Int(int_value(dtype, bits)),
        };
        Self { number, dtype: Some(dtype) }
    }

    pub(super) fn value(self) -> f64 {
        match self.number {
            Number::Int(value) => value as f64,
            Number::Float(value) => value,
        }
    }

    /// Whether it acts just as its `f64` would.
    pub(super) fn is_plain_f64(self) -> bool {
        const EXACT_DIFFERENCES: i128 = 1 << 52;
        let is_exact = !matches!(self.number, Number::Int(int) if int.unsigned_abs() > EXACT_DIFFERENCES as u128);
        self.dtype.is_none() && is_exact
    }

    /// With `f16_as_f32`, an `f16` acts as an `f32`.
    pub(super) fn widened(self, f16_as_f32: bool) -> Self {
        Self { dtype: self.dtype.map(|dtype| binned_as(dtype, f16_as_f32)), ..self }
    }

    pub(super) fn compare(self, other: Self) -> Option<Ordering> {
        if let (Number::Int(own), Number::Int(others)) = (self.number, other.number) {
            return Some(own.cmp(&others));
        }
        let common = float_type([self.dtype, other.dtype]);
        common.round(self.value()).partial_cmp(&common.round(other.value()))
    }

    fn moved(self, by: f64) -> Self {
        let own_type = float_type([self.dtype]);
        let dtype = self.dtype.map(|_| own_type.dtype());
        Self { number: Number::Float(own_type.round(self.value() + by)), dtype }
    }
}

impl<T: Element> From<T> for RangeEnd {
    fn from(value: T) -> Self {
        Self::of_bytes(T::DTYPE, bytemuck::bytes_of(&value))
    }
}

/// The only element of a tensor on any device.
impl TryFrom<&Tensor> for RangeEnd {
    type Error = Error;

    fn try_from(tensor: &Tensor) -> Result<Self> {
        if tensor.len() != 1 {
            let reason = format!("the shape {:?} does not hold one element", tensor.shape());
            return Err(Error::invalid("RangeEnd", reason));
        }
        Ok(Self::of_bytes(tensor.dtype(), &tensor.to_bytes()?))
    }
}

/// The dtype that stands for `dtype` in NumPy's rules.
pub(super) fn binned_as(dtype: DType, f16_as_f32: bool) -> DType {
    if dtype == DType::BF16 || (dtype == DType::F16 && f16_as_f32) { DType::F32 } else { dtype }
}

/// The narrowest float type that a dtype promotes to.
fn holding(dtype: DType) -> Precision {
    match result_type(dtype, DType::F16) {
        DType::F16 => Precision::Half,
        DType::F32 => Precision::Single,
        _ => Precision::Double,
    }
}

/// The type that these dtypes promote to if one is a float, and else `f64`.
pub(super) fn float_type<const N: usize>(dtypes: [Option<DType>; N]) -> Precision {
    let dtypes = dtypes.into_iter().flatten();
    let has_float = dtypes.clone().any(DType::is_float);
    dtypes.map(holding).max().filter(|_| has_float).unwrap_or(Precision::Double)
}

/// The type that a range's edges are worked out in.
pub(super) fn type_of_ends([low, high]: [RangeEnd; 2]) -> DType {
    float_type([low.dtype, high.dtype]).dtype()
}

/// `count` bins between finite limits that do not descend, for elements of `dtype` that are binned
/// as `acting`.
pub(super) fn binning(
    count: u64,
    [dtype, acting]: [DType; 2],
    [low, high]: [RangeEnd; 2],
) -> Binning {
    let is_empty = low.compare(high) == Some(Ordering::Equal);
    let (low, high) = if is_empty { (low.moved(-0.5), high.moved(0.5)) } else { (low, high) };
    let edge_type = float_type([Some(acting), low.dtype, high.dtype]);
    let work_type = float_type([low.dtype, high.dtype]);
    let common = low.dtype.into_iter().chain(high.dtype).reduce(result_type).unwrap_or(DType::I64);
    let (span_type, int_span) = match (low.number, high.number) {
        (Number::Int(low), Number::Int(high)) if !common.is_float() => {
            (holding(common), Some(high.abs_diff(low) as f64))
        }
        _ => (work_type, None),
    };
    let guess_type = edge_type.max(span_type);
    let range =
        TypedRange { low: low.value(), high: high.value(), work_type, guess_type, int_span };
    let binning = Binning::over_typed_range(Bins { count, edge_type, clamp: false }, range);

    let element = |bits| RangeEnd { dtype: Some(acting), ..RangeEnd::of_bits(dtype, bits) };
    let by_limits = keys_between(dtype, |bits| [low, high].map(|end| element(bits).compare(end)));
    let edges = [0, count].map(|index| binning.edge(index));
    let by_edges =
        keys_between(dtype, |bits| edges.map(|edge| float_value(dtype, bits).partial_cmp(&edge)));
    if by_limits == by_edges { binning } else { binning.keeping(by_limits) }
}

/// The finite elements of `dtype` that are neither below one end nor above the other, given how an
/// element's bits compare with each.
fn keys_between(dtype: DType, compare: impl Fn(u64) -> [Option<Ordering>; 2]) -> KeyRange {
    let KeyRange { least, greatest } = KeyRange::finite(dtype);
    let first_where = |holds: &dyn Fn([Option<Ordering>; 2]) -> bool| {
        let (mut start, mut end) = (u128::from(least), u128::from(greatest) + 1);
        while start < end {
            let middle = start.midpoint(end);
            let is_past = holds(compare(Order::of(dtype).bits(middle as u64)));
            (start, end) = if is_past { (start, middle) } else { (middle + 1, end) };
        }
        start
    };
    let start = first_where(&|[low, _]| low != Some(Ordering::Less));
    let end = first_where(&|[_, high]| high == Some(Ordering::Greater));
    // With no such element, each is still below `least` or above `greatest`.
    KeyRange { least: start.min(u64::MAX.into()) as u64, greatest: end.saturating_sub(1) as u64 }
}
