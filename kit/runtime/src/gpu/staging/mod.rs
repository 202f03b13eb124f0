//! Sending host data to a card in bounded memory. It goes in pieces through pinned buffers, and a
//! chunk of pieces lands in a buffer on the card while kernels read the chunk before it.

mod landing;
mod pinned;
mod ring;
mod sizes;

pub use landing::{affordable_chunk, land};
pub use pinned::{Sender, with_sender};
pub use sizes::{LANDINGS, SENDERS, piece_bytes, stages_upload};

use super::Gpu;
use ring::Ring;

#[derive(Default)]
pub(super) struct Rings {
    pinned: Ring<pinned::Pinned>,
    landings: Ring<landing::Landing>,
}

impl Rings {
    pub fn release(&self, gpu: &Gpu) {
        self.pinned.release(gpu);
        self.landings.release(gpu);
    }
}
