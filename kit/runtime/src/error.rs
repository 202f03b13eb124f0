//! What can go wrong with a card, whatever runs on it.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{op}: {reason}")]
    InvalidArgument { op: &'static str, reason: String },
    #[error("out of memory on {device}: no room for {bytes} more bytes")]
    OutOfMemory { device: String, bytes: usize },
    #[error("{reason}")]
    NoDevice { reason: String },
    #[error("{what} cannot be captured in a graph")]
    NotCapturable { what: &'static str },
    /// A simulated kernel panicked. On a card, its alarm tells.
    #[error("{reason}")]
    Panic { reason: String },
    /// The driver failed a call, or the simulator found a fault in a kernel.
    #[error("{action} failed: {reason}")]
    Driver { action: String, reason: String },
}

impl Error {
    #[cfg(feature = "sim")]
    pub(crate) fn invalid(op: &'static str, reason: String) -> Self {
        Self::InvalidArgument { op, reason }
    }

    pub(crate) fn out_of_memory(device: String, bytes: usize) -> Self {
        Self::OutOfMemory { device, bytes }
    }
}

pub(crate) fn forked() -> Error {
    let reason = "a GPU cannot be used in a process that was forked after its parent had used one; \
                  start the process afresh (in Python, with the spawn method), or use the CPU";
    Error::NoDevice { reason: reason.into() }
}
