//! Errors that depend on the data, whose verdicts a GPU gives later than its kernels are queued.

mod deferred;
mod queue;

pub use deferred::defer_checks;
pub(crate) use deferred::{defer, is_deferring, settle_deferred};
pub(crate) use queue::CheckQueue;

use crate::Error;
use twinops_device::alarm::Report;
use twinops_runtime::Watch;

/// A check whose kernels have all been queued, those that would fill in its report too.
pub(crate) struct Pending {
    pub watch: Watch,
    pub explain: Box<dyn Fn(&Report) -> Error + Send + Sync>,
}

impl Pending {
    /// The error behind an alarm that was raised, or why that cannot be read.
    pub fn error(&self) -> Error {
        self.watch.report().map_or_else(Error::from, |report| (self.explain)(&report))
    }
}
