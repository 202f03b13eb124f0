//! Why kernels could not be built.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("building kernels needs the source of `core`; run `rustup component add rust-src`")]
    NoRustSrc,
    #[error("`cargo {0}` failed on the kernels; its own messages say why")]
    Cargo(&'static str),
    #[error("the kernel {kernel} {fault}")]
    Kernel { kernel: String, fault: String },
    #[error(
        "the threads of the kernel {kernel} can wait at different barriers, which is undefined; \
         call `sync_threads()` outside any branch that depends on the thread"
    )]
    DivergentBarrier { kernel: String },
    #[error("this is for build scripts, and OUT_DIR is not set")]
    NotInABuildScript,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// A build script's `main` shows its error this way.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
