//! Plain arrays that cases are made of, which share no code with the tensors under test.

use std::ops::Range;
use twinops::{DType, Device, Tensor, bf16, f16};

/// An input or result of a case, in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub(crate) dtype: DType,
    pub(crate) shape: Vec<usize>,
    /// Each element in the low bytes of a word.
    pub(crate) bits: Vec<u64>,
}

impl Array {
    /// An array of the elements that are close to `values`. Ints are truncated, and saturate.
    ///
    /// # Panics
    /// Unless there is a value for each element of `shape`.
    pub fn new(dtype: DType, shape: &[usize], values: &[f64]) -> Self {
        assert_eq!(values.len(), shape.iter().product::<usize>(), "the values of {shape:?}");
        let bits = values.iter().map(|&value| bits_near(dtype, value)).collect();
        Self { dtype, shape: shape.to_vec(), bits }
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements. 64-bit ints are rounded.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.bits.iter().map(|&bits| float_value(self.dtype, bits))
    }

    pub(crate) fn from_bytes(bytes: &[u8], dtype: DType, shape: &[usize]) -> Self {
        fn words<const SIZE: usize>(bytes: &[u8]) -> Vec<u64> {
            let word = |element: &[u8; SIZE]| {
                let mut word = [0; 8];
                word[..SIZE].copy_from_slice(element);
                u64::from_le_bytes(word)
            };
            bytes.as_chunks().0.iter().map(word).collect()
        }
        let bits = match dtype.size() {
            1 => words::<1>(bytes),
            2 => words::<2>(bytes),
            4 => words::<4>(bytes),
            _ => words::<8>(bytes),
        };
        Self { dtype, shape: shape.to_vec(), bits }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        match self.dtype.size() {
            1 => self.bits.iter().map(|&bits| bits as u8).collect(),
            2 => self.bits.iter().flat_map(|&bits| (bits as u16).to_le_bytes()).collect(),
            4 => self.bits.iter().flat_map(|&bits| (bits as u32).to_le_bytes()).collect(),
            _ => self.bits.iter().flat_map(|&bits| bits.to_le_bytes()).collect(),
        }
    }

    pub(crate) fn download(tensor: &Tensor) -> twinops::Result<Self> {
        Ok(Self::from_bytes(&tensor.to_bytes()?, tensor.dtype(), tensor.shape()))
    }

    pub(crate) fn upload(&self, device: &Device) -> twinops::Result<Tensor> {
        let on_cpu = Tensor::from_bytes(&self.to_bytes(), self.dtype, &self.shape)?;
        if device.is_cpu() { Ok(on_cpu) } else { on_cpu.to_device(device) }
    }

    /// The values, with a float's fraction dropped.
    pub(crate) fn ints(&self) -> impl Iterator<Item = i128> {
        self.bits.iter().map(|&bits| whole_value(self.dtype, bits))
    }

    /// The index of the element at a position in row-major order.
    pub(crate) fn index_of(&self, position: usize) -> Vec<usize> {
        let coordinate = |axis: usize| position / self.inner_len(axis) % self.shape[axis];
        (0..self.shape.len()).map(coordinate).collect()
    }

    /// Keeps only a range of one axis.
    pub(crate) fn cut(&mut self, axis: usize, kept: &Range<usize>) {
        let (inner, len, mut positions) = (self.inner_len(axis), self.shape[axis], 0..);
        self.bits.retain(|_| positions.next().is_some_and(|at| kept.contains(&(at / inner % len))));
        self.shape[axis] = kept.len();
    }

    fn inner_len(&self, axis: usize) -> usize {
        self.shape[axis + 1..].iter().product()
    }
}

pub(crate) fn width(dtype: DType) -> u32 {
    if dtype == DType::Bool { 1 } else { 8 * dtype.size() as u32 }
}

/// The low bits of `word` that an element has room for.
pub(crate) fn truncate(dtype: DType, word: u64) -> u64 {
    word & (u64::MAX >> (64 - width(dtype)))
}

/// The least and greatest value of an int type or `bool`.
pub(crate) fn int_limits(dtype: DType) -> (i128, i128) {
    let count = 1 << width(dtype);
    if dtype.is_signed_int() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

pub(crate) fn int_value(dtype: DType, bits: u64) -> i128 {
    let unused = 64 - width(dtype);
    if dtype.is_signed_int() { ((bits << unused) as i64 >> unused).into() } else { bits.into() }
}

/// The value, with a float's fraction dropped.
pub(crate) fn whole_value(dtype: DType, bits: u64) -> i128 {
    if dtype.is_float() { float_value(dtype, bits) as i128 } else { int_value(dtype, bits) }
}

pub(crate) fn float_value(dtype: DType, bits: u64) -> f64 {
    match dtype {
        DType::F16 => f16::from_bits(bits as u16).to_f64(),
        DType::BF16 => bf16::from_bits(bits as u16).to_f64(),
        DType::F32 => f32::from_bits(bits as u32).into(),
        DType::F64 => f64::from_bits(bits),
        _ => int_value(dtype, bits) as f64,
    }
}

/// An element close to `value`. Ints saturate.
pub(crate) fn bits_near(dtype: DType, value: f64) -> u64 {
    match dtype {
        DType::F16 => f16::from_f32(value as f32).to_bits().into(),
        DType::BF16 => bf16::from_f32(value as f32).to_bits().into(),
        DType::F32 => (value as f32).to_bits().into(),
        DType::F64 => value.to_bits(),
        _ => {
            let (least, greatest) = int_limits(dtype);
            truncate(dtype, (value as i128).clamp(least, greatest) as u64)
        }
    }
}

/// An element as a person would want to read it.
pub(crate) fn describe(dtype: DType, bits: u64) -> String {
    match dtype {
        DType::F64 => format!("{:?} ({bits:#x})", f64::from_bits(bits)),
        _ if dtype.is_float() => format!("{:?} ({bits:#x})", float_value(dtype, bits) as f32),
        _ => int_value(dtype, bits).to_string(),
    }
}
