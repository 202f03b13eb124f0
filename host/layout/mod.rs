//! Shapes and strides. Every constructor checks its arguments, so that inner loops need not.

pub mod axes;
pub mod indexing;
pub mod space;

use crate::{Error, Result};
use arrayvec::ArrayVec;
use std::ops::{Bound, RangeBounds};
use twinops_device::alarm::MAX_ELEMENTS;
use twinops_kernels::index::MAX_RANK;

pub(crate) type Shape = ArrayVec<usize, MAX_RANK>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub shape: Shape,
    /// In elements.
    pub strides: ArrayVec<isize, MAX_RANK>,
}

/// A value for each of `rank` axes. It fills every place, so the compiler can write them straight to
/// where they end up. A list that is pushed to gets copied there, which stalls on those fresh stores.
#[inline(always)]
fn for_axes<T: Copy + Default>(rank: usize, value: impl Fn(usize) -> T) -> ArrayVec<T, MAX_RANK> {
    let mut values = [T::default(); MAX_RANK];
    for (axis, place) in values.iter_mut().enumerate() {
        if axis < rank {
            *place = value(axis);
        }
    }
    let mut values = ArrayVec::from(values);
    values.truncate(rank);
    values
}

/// Refuses a shape that is past the limits on rank and size.
fn check_shape(op: &'static str, shape: &[usize]) -> Result<()> {
    if shape.len() > MAX_RANK {
        let reason = format!("the shape {shape:?} has more than {MAX_RANK} axes");
        return Err(Error::invalid(op, reason));
    }
    // Empty axes count as 1, so that no stride or partial product can overflow either.
    let size = shape.iter().fold(1u64, |size, &len| size.saturating_mul(len.max(1) as u64));
    if size > MAX_ELEMENTS {
        let reason = format!("the shape {shape:?} is past the limit of 2^46 elements");
        return Err(Error::invalid(op, reason));
    }
    Ok(())
}

/// As [`check_shape`], and refuses strides that reach past the limit.
fn check_strides(op: &'static str, shape: &[usize], strides: &[isize]) -> Result<()> {
    check_shape(op, shape)?;
    let reach = |(&len, stride): (&usize, &isize)| {
        len.saturating_sub(1).saturating_mul(stride.unsigned_abs())
    };
    let span = shape.iter().zip(strides).map(reach).fold(0, usize::saturating_add);
    if strides.len() != shape.len() || span as u64 > MAX_ELEMENTS {
        let reason = format!("the strides {strides:?} do not fit the shape {shape:?}");
        return Err(Error::invalid(op, reason));
    }
    Ok(())
}

/// The shape that both broadcast to.
pub(crate) fn broadcast_shapes(op: &'static str, x: &[usize], y: &[usize]) -> Result<Shape> {
    let (longer, shorter) = if x.len() < y.len() { (y, x) } else { (x, y) };
    let mut shape: Shape = longer.iter().copied().collect();
    for (len, &other) in shape.iter_mut().rev().zip(shorter.iter().rev()) {
        if *len == 1 {
            *len = other;
        } else if other != 1 && other != *len {
            let rule = "axes, lined up from the right, must be equal or 1";
            return Err(Error::shapes(op, rule, x, y));
        }
    }
    check_shape(op, &shape)?;
    Ok(shape)
}

/// The index of the element that comes at `position` in row-major order.
pub(crate) fn unravel(shape: &[usize], mut position: usize) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (coordinate, &len) in index.iter_mut().zip(shape).rev() {
        (*coordinate, position) = (position % len, position / len);
    }
    index
}

impl Layout {
    #[inline(always)]
    pub fn contiguous(op: &'static str, shape: &[usize]) -> Result<Self> {
        check_shape(op, shape)?;
        let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>() as isize;
        Ok(Self::of(shape, stride))
    }

    /// The shape must have been checked.
    #[inline(always)]
    fn of(shape: &[usize], stride: impl Fn(usize) -> isize) -> Self {
        let rank = shape.len();
        Self { shape: for_axes(rank, |axis| shape[axis]), strides: for_axes(rank, stride) }
    }

    /// A contiguous layout for exactly `len` elements.
    pub fn holding(op: &'static str, shape: &[usize], len: usize) -> Result<Self> {
        let layout = Self::contiguous(op, shape)?;
        if layout.len() != len {
            return Err(Error::shapes(op, "the shape must match the data's length", shape, &[len]));
        }
        Ok(layout)
    }

    #[inline(always)]
    pub fn strided(op: &'static str, shape: &[usize], strides: &[isize]) -> Result<Self> {
        check_strides(op, shape, strides)?;
        Ok(Self::of(shape, |axis| if shape[axis] > 1 { strides[axis] } else { 0 }))
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The length and stride of each axis that has a second element.
    fn long_axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        self.shape.iter().copied().zip(self.strides.iter().copied()).filter(|&(len, _)| len > 1)
    }

    pub fn is_contiguous(&self) -> bool {
        let mut expected = 1;
        self.len() == 0
            || self.long_axes().rev().all(|(len, stride)| {
                expected *= len as isize;
                stride * len as isize == expected
            })
    }

    /// False only if each axis steps over all the axes with smaller strides, which proves that
    /// no two indices share an element.
    pub fn may_repeat(&self) -> bool {
        let mut axes: ArrayVec<_, MAX_RANK> = self.long_axes().collect();
        axes.sort_unstable_by_key(|&(_, stride)| stride.unsigned_abs());
        let mut span = 0;
        self.len() > 0
            && axes.iter().any(|&(len, stride)| {
                let overlaps = stride.unsigned_abs() <= span;
                span += (len - 1) * stride.unsigned_abs();
                overlaps
            })
    }

    pub fn permute(&self, axes: &[usize]) -> Result<Self> {
        let rank = self.shape.len();
        if axes.len() != rank || !(0..rank).all(|axis| axes.contains(&axis)) {
            let reason = format!("{axes:?} is not an order of the axes of {:?}", self.shape);
            return Err(Error::invalid("permute", reason));
        }
        Ok(Self {
            shape: axes.iter().map(|&axis| self.shape[axis]).collect(),
            strides: axes.iter().map(|&axis| self.strides[axis]).collect(),
        })
    }

    /// The sliced layout, and the offset of its first element.
    pub fn slice(
        &self,
        axis: usize,
        range: impl RangeBounds<usize>,
        step: isize,
    ) -> Result<(Self, isize)> {
        let refuse = |reason: String| {
            Err(Error::invalid("slice", format!("{reason} for the shape {:?}", self.shape)))
        };
        let Some(&len) = self.shape.get(axis) else {
            return refuse(format!("there is no axis {axis}"));
        };
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len || step == 0 {
            return refuse(format!(
                "{start}..{end} in steps of {step} is not valid on axis {axis}"
            ));
        }
        let mut sliced = self.clone();
        sliced.shape[axis] = (end - start).div_ceil(step.unsigned_abs());
        if sliced.shape[axis] > 1 {
            sliced.strides[axis] *= step;
        }
        let first = if step > 0 { start as isize } else { end as isize - 1 };
        let offset = if sliced.len() == 0 { 0 } else { first * self.strides[axis] };
        Ok((sliced, offset))
    }

    pub fn broadcast_to(&self, op: &'static str, shape: &[usize]) -> Result<Self> {
        check_shape(op, shape)?;
        if broadcast_shapes(op, &self.shape, shape)? != *shape {
            let rule = "the first shape must broadcast to the second";
            return Err(Error::shapes(op, rule, &self.shape, shape));
        }
        Ok(Self::of(shape, |axis| self.broadcast_stride(shape.len() - 1 - axis)))
    }

    /// The stride of the axis `from_end` places before the last: 0 where it would be stretched.
    pub fn broadcast_stride(&self, from_end: usize) -> isize {
        match self.shape.len().checked_sub(from_end + 1) {
            Some(axis) if self.shape[axis] > 1 => self.strides[axis],
            _ => 0,
        }
    }

    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        const OP: &str = "reshape";
        let mut reshaped = Self::contiguous(OP, shape)?;
        if reshaped.len() != self.len() {
            return Err(Error::shapes(OP, "the sizes must be equal", &self.shape, shape));
        }
        if self.is_contiguous() {
            return Ok(reshaped);
        }
        // From the innermost outward, new axes are cut out of runs of evenly spaced elements.
        let mut old_axes = self.long_axes().rev();
        let (mut run_len, mut run_stride) = (1, 0);
        for (&len, stride) in shape.iter().zip(&mut reshaped.strides).rev() {
            while run_len % len != 0 {
                match old_axes.next() {
                    Some(axis) if run_len == 1 => (run_len, run_stride) = axis,
                    Some((more, next)) if next == run_stride * run_len as isize => run_len *= more,
                    _ => {
                        let reason = format!(
                            "{:?} with strides {:?} cannot be viewed as {shape:?}; \
                             copy it with to_contiguous first",
                            self.shape, self.strides
                        );
                        return Err(Error::invalid(OP, reason));
                    }
                }
            }
            *stride = run_stride;
            (run_len, run_stride) = (run_len / len, run_stride * len as isize);
        }
        Ok(reshaped)
    }
}
