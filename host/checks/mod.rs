//! Errors that depend on the data, whose verdicts a GPU gives later than its kernels are queued.

mod deferred;
mod queue;

pub use deferred::{Checks, defer_checks};
pub(crate) use deferred::{defer, is_deferring, settle_deferred};
pub(crate) use queue::CheckQueue;

use crate::{Error, Result};
use std::sync::Arc;
use twinops_device::alarm::Report;
use twinops_runtime::Watch;

/// A check whose kernels have all been queued, those that would fill in its report too.
pub(crate) struct Pending<Explain: ?Sized = dyn Fn(&Report) -> Error + Send + Sync> {
    pub watch: Watch,
    explain: Explain,
}

impl Pending {
    /// A graph shares its checks with the queues that wait for its replays.
    pub fn new(
        watch: Watch,
        explain: impl Fn(&Report) -> Error + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Pending { watch, explain })
    }

    /// The error behind an alarm that was raised, or why that cannot be read.
    pub fn error(&self) -> Error {
        self.watch.report().map_or_else(Error::from, |report| (self.explain)(&report))
    }
}

/// Waits for the verdict on the kernels that have the alarm, unless checks are being deferred.
/// `pending` is called only if the verdict is bad or has to be kept.
#[inline]
pub(crate) fn judge(
    watch: Watch,
    pending: impl FnOnce(Watch) -> Result<Arc<Pending>>,
) -> Result<()> {
    if is_deferring() {
        return defer(pending(watch)?);
    }
    if watch.wait_for_verdict()? { Err(pending(watch)?.error()) } else { Ok(()) }
}
