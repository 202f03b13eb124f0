//! A tensor's elements laid out in a larger buffer of noise, in each way that a view can be.

use twinops::{Device, Result, Tensor, ViewMut};

#[derive(Clone, Copy, Debug)]
pub enum Layout {
    Contiguous,
    /// One element into its buffer.
    Misaligned,
    /// With unused elements after each row.
    Padded,
    /// Every other element of each row.
    Stepped,
    /// The rows in reverse order.
    Upturned,
    /// Each row backwards.
    Mirrored,
    Transposed,
}

/// Elements on a device, in a [`Layout`].
pub struct LaidOut {
    buffer: Tensor,
    shape: Vec<usize>,
    layout: Layout,
}

impl Layout {
    pub const ALL: &[Self] = &[
        Self::Contiguous,
        Self::Misaligned,
        Self::Padded,
        Self::Stepped,
        Self::Upturned,
        Self::Mirrored,
        Self::Transposed,
    ];

    /// `elements` are on the CPU, and have an axis.
    pub fn apply(self, elements: &Tensor, device: &Device) -> Result<LaidOut> {
        let (shape, dtype) = (elements.shape().to_vec(), elements.dtype());
        let len = self.offset() + self.stored_shape(&shape).iter().product::<usize>();
        let mut noise = vec![0; len * dtype.size()];
        fastrand::Rng::with_seed(0).fill(&mut noise);
        let buffer = Tensor::from_bytes(&noise, dtype, &[len])?;
        let mut on_cpu = LaidOut { buffer, shape, layout: self };
        on_cpu.view()?.copy_from(elements)?;
        Ok(LaidOut { buffer: on_cpu.buffer.to_device(device)?, ..on_cpu })
    }

    fn offset(self) -> usize {
        matches!(self, Self::Misaligned).into()
    }

    fn stored_shape(self, shape: &[usize]) -> Vec<usize> {
        let (mut stored, last) = (shape.to_vec(), shape.len() - 1);
        match self {
            Self::Padded => stored[last] = (stored[last] + 1).next_multiple_of(16),
            Self::Stepped => stored[last] *= 2,
            Self::Transposed => stored.reverse(),
            _ => {}
        }
        stored
    }
}

impl LaidOut {
    pub fn view(&mut self) -> Result<ViewMut<'_>> {
        let (layout, last) = (self.layout, self.shape.len() - 1);
        let used = self.buffer.view_mut().slice(0, layout.offset().., 1)?;
        let stored = used.reshape(&layout.stored_shape(&self.shape))?;
        match layout {
            Layout::Contiguous | Layout::Misaligned => Ok(stored),
            Layout::Padded => stored.slice(last, ..self.shape[last], 1),
            Layout::Stepped => stored.slice(last, .., 2),
            Layout::Upturned => stored.slice(0, .., -1),
            Layout::Mirrored => stored.slice(last, .., -1),
            Layout::Transposed => stored.permute(&(0..=last).rev().collect::<Vec<_>>()),
        }
    }
}
