//! One operand of any layout as slices, a block at a time, so that the loops over it are safe code
//! and need not know its strides.

use crate::cpu::slice;
use crate::dtype::cast::convert;
use crate::elementwise::bits_of_size;
use crate::layout::space::{Axis, Space, step};
use crate::{DType, Tensor};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::marker::PhantomData;
use std::ops::Range;
use twinops_kernels::number::Number;

/// Each thread reads through a clone of its own.
#[derive(Clone)]
pub(crate) struct Reader<'a> {
    space: Space<1>,
    dtype: DType,
    /// Elements that do not lie side by side in the tensor.
    packed: Vec<u64>,
    converted: Vec<u64>,
    tensor: PhantomData<&'a Tensor>,
}

impl<'a> Reader<'a> {
    /// Reads a CPU tensor in the order that it lies in memory.
    pub fn in_memory_order(tensor: &'a Tensor) -> Self {
        assert!(tensor.device().is_cpu());
        let space = Space::of(tensor.shape(), [Some(tensor)]).in_memory_order();
        // SAFETY: the space is the tensor's own, and the tensor is borrowed for `'a`.
        unsafe { Self::new(&space, 0, tensor.dtype()) }
    }

    /// Reads a CPU tensor with its last index running fastest.
    pub fn in_row_major_order(tensor: &'a Tensor) -> Self {
        assert!(tensor.device().is_cpu());
        // SAFETY: the space is the tensor's own, and the tensor is borrowed for `'a`.
        unsafe { Self::new(&Space::of(tensor.shape(), [Some(tensor)]), 0, tensor.dtype()) }
    }

    /// Reads one operand of `space`, in the order of its visits.
    ///
    /// # Safety
    /// The operand's addresses must be elements of a CPU tensor, of the size of `dtype`, and
    /// nothing may write them during `'a`.
    pub unsafe fn new<const K: usize>(space: &Space<K>, operand: usize, dtype: DType) -> Self {
        let own = |axis: &Axis<K>| Axis { len: axis.len, strides: [axis.strides[operand]] };
        let space = Space::new([space.origins[operand]], space.axes.iter().map(own));
        Self { space, dtype, packed: Vec::new(), converted: Vec::new(), tensor: PhantomData }
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The bits of the elements at `positions`, as any type that is no wider than they are.
    #[inline]
    pub fn bits<T: Pod>(&mut self, positions: Range<usize>) -> &[T] {
        cast_slice(bytes(&self.space, self.dtype.size(), positions, &mut self.packed))
    }

    /// The bits of the elements at `positions`, each with zeros above.
    pub fn words(&mut self, positions: Range<usize>) -> &[u64] {
        if self.dtype.size() == 8 {
            return self.bits(positions);
        }
        let words = room(&mut self.converted, positions.len());
        let bytes = bytes(&self.space, self.dtype.size(), positions, &mut self.packed);
        convert(bits_of_size(self.dtype.size()), bytes, words);
        words
    }

    /// The elements at `positions`, converted to a type that they promote to.
    #[inline]
    pub fn values<T: Number>(&mut self, positions: Range<usize>) -> &[T] {
        if self.dtype == T::DTYPE {
            return self.bits(positions);
        }
        let values = room(&mut self.converted, positions.len());
        let bytes = bytes(&self.space, self.dtype.size(), positions, &mut self.packed);
        convert(self.dtype, bytes, values);
        values
    }
}

fn room<T: Pod>(buffer: &mut Vec<u64>, len: usize) -> &mut [T] {
    let words = (len * size_of::<T>()).div_ceil(size_of::<u64>());
    if buffer.len() < words {
        buffer.resize(words, 0);
    }
    &mut cast_slice_mut(buffer)[..len]
}

fn bytes<'b>(
    space: &'b Space<1>,
    size: usize,
    positions: Range<usize>,
    packed: &'b mut Vec<u64>,
) -> &'b [u8] {
    assert!(positions.start < positions.end && positions.end <= space.len());
    let inner = space.inner();
    if inner.strides == [size as isize] {
        let first = match space.axes.len() {
            1 => Some(step(space.origins, inner.strides, positions.start)),
            _ => (positions.start % inner.len + positions.len() <= inner.len)
                .then(|| space.addresses(positions.start)),
        };
        if let Some([first]) = first {
            // SAFETY: the positions are within one contiguous run of a reader's space.
            return unsafe { slice(first, positions.len() * size) };
        }
    }
    match size {
        1 => pack::<u8>(space, positions, packed),
        2 => pack::<u16>(space, positions, packed),
        4 => pack::<u32>(space, positions, packed),
        _ => pack::<u64>(space, positions, packed),
    }
}

fn pack<'b, T: Pod>(
    space: &Space<1>,
    positions: Range<usize>,
    packed: &'b mut Vec<u64>,
) -> &'b [u8] {
    let (elements, strides) = (room::<T>(packed, positions.len()), space.inner().strides);
    let mut filled = 0;
    space.for_each_run(positions, |first, len| {
        let run = &mut elements[filled..][..len];
        filled += len;
        // SAFETY: the addresses are in a reader's space, and `T` is of its elements' size.
        unsafe {
            if strides == [size_of::<T>() as isize] {
                return run.copy_from_slice(slice(first[0], len));
            }
            for (index, element) in run.iter_mut().enumerate() {
                *element = slice(step(first, strides, index)[0], 1)[0];
            }
        }
    });
    cast_slice(elements)
}
