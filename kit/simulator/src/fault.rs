//! What the simulator reports.

use std::fmt;
use twinops_device::host::Site;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FaultKind {
    /// An access outside every live allocation, or past the block's shared memory.
    #[error("out of bounds")]
    OutOfBounds,
    #[error("misaligned access")]
    Misaligned,
    /// A read or an atomic that covers a byte which nothing has written.
    #[error("read of unwritten memory")]
    Unwritten,
    /// Two threads of a launch touch one byte with no barrier between them, and neither both read
    /// nor both use atomics. Only fences order two blocks, and a shuffle or a vote orders nothing.
    #[error("data race")]
    Race,
    /// Not all threads of a block reach the same barrier, by the same chain of calls.
    #[error("divergent barrier")]
    DivergentBarrier,
    /// Not all lanes of a warp, or of a mask, reach the same shuffle, vote or barrier likewise.
    #[error("divergent warp exchange")]
    DivergentExchange,
    #[error("panic")]
    Panic,
    /// A launch shape that a card would refuse.
    #[error("invalid launch")]
    InvalidLaunch,
    /// The host could not provide a stack for a simulated thread.
    #[error("out of host memory")]
    HostMemory,
}

/// A failed check. Its text names the kernel, and the block, thread and source line of each party.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}{}: {detail}", kernel.map(|name| format!(" in kernel {name}")).unwrap_or_default())]
pub struct Fault {
    pub kind: FaultKind,
    /// `None` for a copy to or from the host.
    pub kernel: Option<&'static str>,
    detail: String,
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, detail: String) -> Self {
        Self { kind, kernel: None, detail }
    }

    pub(crate) fn in_kernel(self, name: &'static str) -> Self {
        Self { kernel: Some(name), ..self }
    }
}

/// A thread that has a part in a fault.
#[derive(Clone, Copy)]
pub(crate) struct Party {
    pub block: u32,
    pub thread: u32,
    pub site: Option<Site>,
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "block {}, thread {}", self.block, self.thread)?;
        self.site.map_or(Ok(()), |site| write!(f, " at {site}"))
    }
}
