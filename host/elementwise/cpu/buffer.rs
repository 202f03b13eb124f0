//! The buffers through which a tile's operands are staged.

use super::strided;
use crate::DType;
use crate::cpu::CACHE_LINE;
use crate::dtype::cast::{Conversion, conversion_to};
use crate::layout::space::{Axis, Space};

/// An input's elements for one tile, contiguous and of the job's type.
pub(super) struct StagedInput {
    /// For an input of another type, with room for its elements as they are.
    conversion: Option<(Conversion, DType, Buffer)>,
    pub buffer: Buffer,
    /// The origin, width and size of the tile that was loaded last.
    holds: Option<[usize; 3]>,
}

impl StagedInput {
    pub fn new(source: DType, target: DType, len: usize) -> Self {
        let conversion =
            (source != target).then(|| (conversion_to(target), source, Buffer::new(source, len)));
        Self { conversion, buffer: Buffer::new(target, len), holds: None }
    }

    /// # Safety
    /// The tile's elements of operand `k` must be readable, and fit the buffers.
    pub unsafe fn load<const K: usize>(&mut self, tile: &Space<K>, k: usize) {
        let wanted = Some([tile.origins[k], tile.inner().len, tile.len()]);
        if std::mem::replace(&mut self.holds, wanted) == wanted {
            return;
        }
        let Some((convert, source, raw)) = &mut self.conversion else {
            // SAFETY: the caller's contract.
            return unsafe { strided::gather(&self.buffer.paired_with(tile, k), self.buffer.size) };
        };
        let pair = raw.paired_with(tile, k);
        let is_contiguous = matches!(pair.axes[..], [Axis { strides: [a, b], .. }] if a == b);
        // SAFETY: the caller's contract. Either source of the conversion is contiguous.
        unsafe {
            if !is_contiguous {
                strided::gather(&pair, raw.size);
            }
            let from = pair.origins[usize::from(is_contiguous)];
            convert(*source, [self.buffer.address(), from], tile.len());
        }
    }
}

/// Room for a tile's elements.
pub(super) struct Buffer {
    words: Vec<u64>,
    /// Of an element, in bytes.
    pub size: usize,
}

impl Buffer {
    pub fn new(dtype: DType, len: usize) -> Self {
        let bytes = len * dtype.size() + CACHE_LINE;
        Self { words: vec![0; bytes.div_ceil(8)], size: dtype.size() }
    }

    pub fn address(&mut self) -> usize {
        self.words.as_mut_ptr().expose_provenance().next_multiple_of(CACHE_LINE)
    }

    /// The tile over this buffer, packed in the order of its axes, and over its operand `k`.
    pub fn paired_with<const K: usize>(&mut self, tile: &Space<K>, k: usize) -> Space<2> {
        let axes = tile.axes.iter().scan(self.size, |packed, axis| {
            let strides = [*packed as isize, axis.strides[k]];
            *packed *= axis.len;
            Some(Axis { len: axis.len, strides })
        });
        Space::new([self.address(), tile.origins[k]], axes)
    }
}
