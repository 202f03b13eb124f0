//! Why kernels could not be built.

use std::fmt;

/// The result of a build.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why kernels could not be built. Its message says what to do.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("building kernels needs the source of `core`; run `rustup component add rust-src`")]
    NoRustSrc,
    #[error("`cargo {0}` failed on the kernels; its own messages say why")]
    #[non_exhaustive]
    Cargo(&'static str),
    #[error("the kernel {kernel} {fault}")]
    #[non_exhaustive]
    Kernel { kernel: String, fault: String },
    #[error(
        "the threads of the kernel {kernel} can wait at different barriers, which is undefined; \
         call `sync_threads()` outside any branch that depends on the thread"
    )]
    #[non_exhaustive]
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
