//! Sending CPU tensors to a card through pinned buffers, on many threads.

use super::reader::Reader;
use crate::layout::space::Space;
use crate::{Tensor, cpu};
use std::sync::atomic::{AtomicUsize, Ordering};
use twinops_runtime::staging::{self, Sender};
use twinops_runtime::{Error, Gpu, Result, Stream};

/// Strided elements are packed this many bytes at a time. A longer copy could bypass the cache.
const BLOCK_BYTES: usize = 128 << 10;

/// As [`Gpu::upload`], but through pinned buffers if that is quicker and there is room.
///
/// # Safety
/// Both tensors must be contiguous and of one dtype and shape, the source on the CPU, and the
/// target on this device and borrowed exclusively.
pub(super) unsafe fn upload(gpu: &Gpu, target: &Tensor, source: &Tensor) -> Result<()> {
    // SAFETY: the caller's contract.
    unsafe {
        // The pool's threads know only the device's own stream.
        if staging::stages_upload(&gpu.limits, source.byte_len()) && gpu.current_stream().is_none()
        {
            gpu.check_usable()?;
            match send(gpu, Stream::Work, [[target, source]]) {
                Err(Error::OutOfMemory { .. }) => {}
                sent => return sent.and_then(|()| gpu.wait()),
            }
        }
        gpu.upload(target.address, cpu::slice(source.address, source.byte_len()))
    }
}

/// Queues a copy of each CPU tensor to its target, which comes first, and is finished with them.
/// The card must be [usable](Gpu::check_usable).
///
/// # Safety
/// Each target must be on the device and have no gaps, be of its source's dtype and shape, and be
/// free for writing in the stream's order.
pub unsafe fn send<'a>(
    gpu: &Gpu,
    stream: Stream,
    copies: impl IntoIterator<Item = [&'a Tensor; 2]>,
) -> Result<()> {
    let piece_bytes = staging::piece_bytes(&gpu.limits);
    let untaken = |copy: [&'a Tensor; 2]| (copy, AtomicUsize::new(0));
    let copies: Vec<_> = copies.into_iter().map(untaken).collect();
    let send_pieces = |mut sender: Sender<'_>| {
        for ([target, source], next) in &copies {
            let space = Space::of(source.shape(), [Some(target), Some(source)]).in_memory_order();
            let (len, size) = (source.len(), source.dtype().size());
            // SAFETY: operand 1 is the source, which is borrowed.
            let mut reader = unsafe { Reader::new(&space, 1, source.dtype()) };
            let piece = piece_bytes / size;
            let starts = std::iter::repeat_with(|| next.fetch_add(piece, Ordering::Relaxed));
            for start in starts.take_while(|&start| start < len) {
                let elements = start..len.min(start + piece);
                let (address, bytes) = (space.origins[0] + start * size, elements.len() * size);
                let fill = |buffer: &mut [u8]| {
                    let blocks = cpu::pieces(elements, BLOCK_BYTES / size);
                    for (bytes, block) in buffer.chunks_mut(BLOCK_BYTES).zip(blocks) {
                        bytes.copy_from_slice(reader.bits(block));
                    }
                };
                // SAFETY: the caller's contract, and no other thread has these elements.
                unsafe { sender.send(stream, address, bytes, fill) }?;
            }
        }
        Ok(())
    };
    let bytes: usize = copies.iter().map(|([_, source], _)| source.byte_len()).sum();
    let threads = match bytes.div_ceil(piece_bytes).min(staging::SENDERS) {
        0 | 1 => 1,
        pieces => pieces.min(cpu::thread_count()),
    };
    cpu::on_threads(threads, || staging::with_sender(gpu, send_pieces)).into_iter().collect()
}
