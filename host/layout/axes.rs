//! The axes that an op works over, and those that it keeps.

use super::Shape;
use super::space::Axis;
use crate::{Error, Result};
use twinops_runtime::Limits;

/// The axes to work over. `..` converts into all of them, and a number, array or slice into those.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Axes {
    /// In rising order. Python's may be negative, to count from the end.
    axes: Option<Vec<i128>>,
    pub(crate) keepdims: bool,
}

impl Axes {
    /// Whether the result keeps each of these axes, with length 1.
    #[must_use]
    pub fn keepdims(self, keepdims: bool) -> Self {
        Self { keepdims, ..self }
    }

    pub(crate) fn are_all(&self) -> bool {
        self.axes.is_none()
    }

    pub(crate) fn split(&self, op: &'static str, shape: &[usize]) -> Result<Split> {
        let place = |&axis: &i128| {
            let place = if axis < 0 { axis + shape.len() as i128 } else { axis };
            usize::try_from(place).map_err(|_| no_axis(op, shape, axis))
        };
        let axes =
            self.axes.as_ref().map(|axes| axes.iter().map(place).collect::<Result<Vec<_>>>());
        Split::new(op, shape, axes.transpose()?.as_deref())
    }
}

/// Axes of which the negative ones count from the end.
pub fn signed_axes(axes: impl IntoIterator<Item = i128>) -> Axes {
    let mut axes = Vec::from_iter(axes);
    axes.sort_unstable();
    Axes { axes: Some(axes), keepdims: false }
}

fn no_axis(op: &'static str, shape: &[usize], axis: i128) -> Error {
    Error::invalid(op, format!("there is no axis {axis} in the shape {shape:?}"))
}

impl From<std::ops::RangeFull> for Axes {
    fn from(_: std::ops::RangeFull) -> Self {
        Self::default()
    }
}

impl From<&[usize]> for Axes {
    fn from(axes: &[usize]) -> Self {
        signed_axes(axes.iter().map(|&axis| axis as i128))
    }
}

impl<const N: usize> From<[usize; N]> for Axes {
    fn from(axes: [usize; N]) -> Self {
        axes.as_slice().into()
    }
}

impl From<usize> for Axes {
    fn from(axis: usize) -> Self {
        [axis].into()
    }
}

/// A shape's axes in two sets. Each index into the kept ones is a *slice*.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Split {
    shape: Shape,
    /// A bit for each axis that is worked over.
    over: u32,
}

pub(crate) fn check_axis(op: &'static str, shape: &[usize], axis: usize) -> Result<()> {
    if axis < shape.len() { Ok(()) } else { Err(no_axis(op, shape, axis as i128)) }
}

impl Split {
    /// `None` stands for all axes. The shape is a tensor's.
    pub fn new(op: &'static str, shape: &[usize], axes: Option<&[usize]>) -> Result<Self> {
        let mut over = if axes.is_some() { 0 } else { (1 << shape.len()) - 1 };
        for &axis in axes.unwrap_or_default() {
            check_axis(op, shape, axis)?;
            if over >> axis & 1 == 1 {
                return Err(Error::invalid(op, format!("axis {axis} is named twice")));
            }
            over |= 1 << axis;
        }
        Ok(Self { shape: shape.iter().copied().collect(), over })
    }

    pub fn is_kept(&self, axis: usize) -> bool {
        self.over >> axis & 1 == 0
    }

    fn axes(&self, kept: bool) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.shape.len()).filter(move |&axis| self.is_kept(axis) == kept)
    }

    pub fn kept_shape(&self) -> Shape {
        self.axes(true).map(|axis| self.shape[axis]).collect()
    }

    /// The kept shape, and with `keepdims` a 1 for each other axis.
    pub fn result_shape(&self, keepdims: bool) -> Shape {
        let len =
            |axis| if self.is_kept(axis) { Some(self.shape[axis]) } else { keepdims.then_some(1) };
        (0..self.shape.len()).filter_map(len).collect()
    }

    pub fn slices(&self) -> usize {
        self.kept_shape().iter().product()
    }

    pub fn slice_len(&self) -> usize {
        self.axes(false).map(|axis| self.shape[axis]).product()
    }

    /// For ops whose kernels number the slices in 31 bits.
    pub fn check_slices(&self, op: &'static str) -> Result<()> {
        let (slices, most) = (self.slices(), Limits::LAUNCH_REACH);
        match slices <= most {
            true => Ok(()),
            false => {
                Err(Error::invalid(op, format!("{slices} slices are past the limit of {most}")))
            }
        }
    }

    /// From the innermost. `strides` is given an axis, and the slices from one index on it to the next.
    pub fn strided<const K: usize>(
        &self,
        kept: bool,
        strides: impl Fn(usize, isize) -> [isize; K],
    ) -> impl Iterator<Item = Axis<K>> {
        self.axes(kept).rev().scan(isize::from(kept), move |slices, axis| {
            let (len, strides) = (self.shape[axis], strides(axis, *slices));
            *slices *= len as isize;
            Some(Axis { len, strides })
        })
    }
}
