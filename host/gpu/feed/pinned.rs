//! The pinned buffers that host data passes through. Each thread fills a small one and sends it at
//! once, so the card reads it from the cache and the data crosses the memory bus only once.

use super::plan;
use super::ring::{Slot, made};
use crate::cpu::reader::Reader;
use crate::gpu::Gpu;
use crate::gpu::driver::{Event, Lane};
use crate::space::Space;
use crate::{Error, Result, Tensor, cpu};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A buffer of one piece. Its parts are made on first use.
#[derive(Default)]
pub(super) struct Pinned {
    address: Option<usize>,
    /// Follows the last copy from it.
    sent: Option<Event>,
}

impl Slot for Pinned {
    const DEPTH: usize = plan::PIECES_AHEAD;
    const SPARE: usize = 2 * plan::SENDERS;

    fn free(self, gpu: &Gpu) {
        // SAFETY: it owned its parts, and freeing memory waits for both lanes.
        unsafe {
            self.address.into_iter().for_each(|address| gpu.free_pinned(address));
            self.sent.into_iter().for_each(|event| gpu.destroy_event(event));
        }
    }
}

impl Pinned {
    /// # Safety
    /// As for [`send`], of these elements, which must fit a piece.
    unsafe fn send(
        &mut self,
        gpu: &Gpu,
        lane: Lane,
        target: usize,
        reader: &mut Reader<'_>,
        elements: Range<usize>,
    ) -> Result<()> {
        let (capacity, size) = (plan::piece_bytes(&gpu.limits), reader.dtype().size());
        let address = made(&mut self.address, || {
            tracing::debug!(target: "twinops::allocate", bytes = capacity, pinned = true);
            let device = format!("the host, in pinned memory for {}", gpu.name);
            gpu.allocate_pinned(capacity)?.ok_or(Error::out_of_memory(device, capacity))
        })?;
        let sent = made(&mut self.sent, || gpu.create_event())?;
        // SAFETY: the caller's contract. The memory and the event are this buffer's, and it is written
        // only once its last copy has passed.
        unsafe {
            gpu.wait_for(sent)?;
            let piece = cpu::slice_mut::<u8>(address, elements.len() * size);
            let blocks = cpu::pieces(elements.clone(), plan::BLOCK_BYTES / size);
            for (bytes, block) in piece.chunks_mut(plan::BLOCK_BYTES).zip(blocks) {
                bytes.copy_from_slice(reader.bits(block));
            }
            gpu.upload_pinned(lane, target + elements.start * size, address, piece.len())?;
            gpu.record(lane, sent)
        }
    }
}

/// Queues a copy of each CPU tensor to its target, which comes first, and is finished with them.
/// Waits only if the lane is more pieces behind than there are buffers.
///
/// # Safety
/// Each target must be on the device and have no gaps, be of its source's dtype and shape, and be
/// free for writing in the lane's order.
pub(super) unsafe fn send<'a>(
    gpu: &Gpu,
    lane: Lane,
    copies: impl IntoIterator<Item = [&'a Tensor; 2]>,
) -> Result<()> {
    gpu.check_usable()?;
    let piece_bytes = plan::piece_bytes(&gpu.limits);
    let untaken = |copy: [&'a Tensor; 2]| (copy, AtomicUsize::new(0));
    let copies: Vec<_> = copies.into_iter().map(untaken).collect();
    // A thread fills two buffers in turn, which stay in its core's cache.
    let send_pieces = |mut buffers: [&mut Pinned; 2]| {
        for ([target, source], next) in &copies {
            let space = Space::of(source.shape(), [Some(target), Some(source)]).in_memory_order();
            let (len, piece) = (source.len(), piece_bytes / source.dtype().size());
            // SAFETY: operand 1 is the source, which is borrowed.
            let mut reader = unsafe { Reader::new(&space, 1, source.dtype()) };
            let starts = std::iter::repeat_with(|| next.fetch_add(piece, Ordering::Relaxed));
            for start in starts.take_while(|&start| start < len) {
                let elements = start..len.min(start + piece);
                // SAFETY: the caller's contract, and no other thread has these elements.
                unsafe { buffers[0].send(gpu, lane, space.origins[0], &mut reader, elements) }?;
                buffers.swap(0, 1);
            }
        }
        Ok(())
    };
    let ring = &gpu.rings.pinned;
    let sender = || ring.with(gpu, |first| ring.with(gpu, |second| send_pieces([first, second])));
    let bytes: usize = copies.iter().map(|([_, source], _)| source.byte_len()).sum();
    let threads = match bytes.div_ceil(piece_bytes).min(plan::SENDERS) {
        0 | 1 => 1,
        pieces => pieces.min(cpu::thread_count()),
    };
    cpu::on_threads(threads, sender).into_iter().collect()
}
