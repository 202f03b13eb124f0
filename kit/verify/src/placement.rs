//! Laying an array out as a strided view of a larger, poisoned buffer.

use crate::array::{Array, truncate};
use serde::{Deserialize, Serialize};
use twinops::{DType, Tensor, ViewMut};

/// The most elements in a buffer, which keeps a mistyped view from exhausting memory.
const MOST_ELEMENTS: usize = 1 << 28;

/// Where an array's elements lie in a buffer. The default is side by side from its start, and an
/// empty list stands for its default on every axis.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Placement {
    /// Unused elements at the buffer's start.
    pub offset: usize,
    /// The axes as they are stored, outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub order: Vec<usize>,
    /// The step along each axis. 0 makes it a broadcast axis.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<isize>,
    /// Unused indices at the end of each axis.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub padding: Vec<usize>,
}

/// A placement that has been fitted to a shape.
pub(crate) struct Fitted {
    offset: usize,
    order: Vec<usize>,
    axes: Vec<Axis>,
}

struct Axis {
    len: usize,
    step: isize,
    /// The stored indices from the first that is used to the last.
    span: usize,
    stored_len: usize,
}

impl Placement {
    pub fn fit(&self, shape: &[usize]) -> Result<Fitted, String> {
        let rank = shape.len();
        let order = if self.order.is_empty() { (0..rank).collect() } else { self.order.clone() };
        let lists = [order.len(), self.steps.len(), self.padding.len()];
        if lists.iter().any(|&len| len != 0 && len != rank)
            || !(0..rank).all(|axis| order.contains(&axis))
        {
            return Err(format!("the view must name each axis of {shape:?} once"));
        }
        let axis = |(axis, &len): (usize, &usize)| {
            let step = self.steps.get(axis).copied().unwrap_or(1);
            let reach = len.saturating_sub(1).saturating_mul(step.unsigned_abs());
            let span = reach.saturating_add(len.min(1));
            let stored_len = span.saturating_add(self.padding.get(axis).copied().unwrap_or(0));
            Axis { len, step, span, stored_len }
        };
        let axes: Vec<_> = shape.iter().enumerate().map(axis).collect();
        let lens = axes.iter().map(|axis| axis.stored_len.max(axis.len).max(1));
        if lens.fold(1, usize::saturating_mul).saturating_add(self.offset) > MOST_ELEMENTS {
            return Err(format!("the view of {shape:?} spans more than {MOST_ELEMENTS} elements"));
        }
        Ok(Fitted { offset: self.offset, order, axes })
    }
}

impl Fitted {
    fn stored_shape(&self) -> Vec<usize> {
        self.order.iter().map(|&axis| self.axes[axis].stored_len).collect()
    }

    pub fn buffer_len(&self) -> usize {
        self.offset + self.stored_shape().iter().product::<usize>()
    }

    /// Where each element is in the buffer, in row-major order.
    pub fn positions(&self) -> Vec<usize> {
        let mut pitches = vec![0; self.axes.len()];
        self.order.iter().rev().fold(1, |pitch, &axis| {
            pitches[axis] = pitch;
            pitch * self.axes[axis].stored_len
        });
        self.axes.iter().zip(pitches).fold(vec![self.offset], |starts, (axis, pitch)| {
            let mut positions = Vec::with_capacity(starts.len() * axis.len);
            for start in starts {
                positions.extend((0..axis.len).map(|index| {
                    let count = if axis.step < 0 { axis.len - 1 - index } else { index };
                    start + count * axis.step.unsigned_abs() * pitch
                }));
            }
            positions
        })
    }

    pub fn scatter(&self, array: &Array, buffer: &mut Array) {
        for (position, &bits) in self.positions().into_iter().zip(&array.bits) {
            buffer.bits[position] = bits;
        }
    }

    pub fn gather(&self, buffer: &Array) -> Array {
        let bits = self.positions().into_iter().map(|position| buffer.bits[position]).collect();
        Array { dtype: buffer.dtype, shape: self.axes.iter().map(|axis| axis.len).collect(), bits }
    }

    /// What a view of `array` holds: along a broadcast axis, its last index over and over.
    pub fn seen(&self, array: Array) -> Array {
        if self.axes.iter().all(|axis| axis.step != 0) {
            return array;
        }
        let mut buffer = poison(array.dtype, self.buffer_len(), 0);
        self.scatter(&array, &mut buffer);
        self.gather(&buffer)
    }

    /// The view of a buffer on its device, with each broadcast axis still of length 1.
    pub fn view<'a>(&self, buffer: &'a mut Tensor) -> twinops::Result<ViewMut<'a>> {
        let stored = buffer.view_mut().slice(0, self.offset..self.buffer_len(), 1)?;
        let mut places: Vec<_> = (0..self.order.len()).collect();
        places.sort_by_key(|&place| self.order[place]);
        let whole = stored.reshape(&self.stored_shape())?.permute(&places)?;
        self.axes.iter().enumerate().try_fold(whole, |view, (index, axis)| {
            view.slice(index, ..axis.span, if axis.step == 0 { 1 } else { axis.step })
        })
    }
}

/// A buffer of noise, which differs for each `salt`, so that a stray read changes the result and a
/// stray or missing write shows.
pub(crate) fn poison(dtype: DType, len: usize, salt: usize) -> Array {
    let mut rng = fastrand::Rng::with_seed(salt as u64);
    let bits = (0..len).map(|_| truncate(dtype, rng.u64(..))).collect();
    Array { dtype, shape: vec![len], bits }
}
