//! Errors that depend on the data: giving kernels an alarm, and reading it now or later.

use super::{Gpu, deferred, global};
use crate::fault::{Check, Explanation};
use crate::{Error, Result};
use std::collections::VecDeque;
use std::sync::Arc;
use twinops_kernels::fault::{Alarm, FindArgs, Report, Search};
use twinops_kernels::kernel::Kernel;

/// The alarms allocated at a time, and the most checks that a queue holds before it waits.
const BATCH: usize = 1024;

#[derive(Default)]
pub(super) struct Alarms {
    /// Each with a zeroed report and flag.
    idle: Vec<Alarm>,
    allocations: Vec<usize>,
}

impl Alarms {
    pub fn take_allocations(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.allocations)
    }
}

impl Gpu {
    /// Has `launch` queue kernels that raise the alarm if `check` fails. Waits for the verdict,
    /// unless checks are being deferred.
    pub fn checked<R>(
        self: &Arc<Self>,
        check: Check<R>,
        launch: impl FnOnce(&Watch) -> Result<()>,
    ) -> Result<()> {
        let mut watch = self.watch()?;
        launch(&watch)?;
        if deferred::is_on() {
            return deferred::push(watch, check);
        }
        if !watch.wait_for_verdict()? {
            return Ok(());
        }
        watch.search(check.finder, check.search)?;
        Err(watch.explain(&check.explanation))
    }

    /// An alarm that has not been raised.
    pub fn watch(self: &Arc<Self>) -> Result<Watch> {
        Ok(Watch { gpu: self.clone(), alarm: self.take_alarm()?, is_clean: false })
    }

    fn take_alarm(&self) -> Result<Alarm> {
        self.check_usable()?;
        let mut alarms = self.alarms.lock();
        if alarms.idle.is_empty() {
            let bytes = BATCH * size_of::<Report>();
            let reports = self.allocate_or_make_room(bytes)?;
            // SAFETY: the allocation is new and that large, and nothing else knows of it.
            let flags = unsafe {
                let flags =
                    self.fill_zero(reports, bytes).and_then(|()| self.allocate_flags(BATCH));
                flags.inspect_err(|_| self.free(reports))
            }?;
            alarms.allocations.push(reports);
            let (reports, flags) = (global(reports), global(flags));
            let alarm = |i: u64| Alarm { report: reports.add(i), flag: flags.add(i) };
            alarms.idle.extend((0..BATCH as u64).map(alarm));
        }
        Ok(alarms.idle.pop().expect("refilled above"))
    }
}

/// The loan of an alarm.
pub(crate) struct Watch {
    gpu: Arc<Gpu>,
    pub alarm: Alarm,
    /// Whether the alarm is known not to have been raised.
    is_clean: bool,
}

impl Watch {
    /// Waits for the device, and says whether the alarm was raised. Ask only once.
    pub fn wait_for_verdict(&mut self) -> Result<bool> {
        self.gpu.wait()?;
        self.was_raised()
    }

    /// The device must have been waited for.
    fn was_raised(&mut self) -> Result<bool> {
        // SAFETY: the flag is this alarm's, and its kernels have finished.
        self.is_clean = !unsafe { self.gpu.take_flag(self.alarm.flag.address() as usize) }?;
        Ok(!self.is_clean)
    }

    /// Queues a kernel that searches for offences. The search's tensors must still be borrowed.
    pub fn search<R>(&self, kernel: &Kernel<FindArgs<R>>, search: Search<R>) -> Result<()> {
        let shape = self.gpu.limits.resident(&kernel.entry, search.len as usize, 0);
        // SAFETY: this is called only while an op borrows the tensors.
        unsafe { self.gpu.run(kernel, shape, &FindArgs { search, alarm: self.alarm }) }
    }

    /// What the search found, or why that cannot be read.
    fn explain(&self, explanation: &Explanation) -> Error {
        // SAFETY: the report is allocated for as long as the device is, and was zeroed.
        unsafe { self.gpu.read(self.alarm.report) }
            .map_or_else(|e| e, |r| explanation.of_report(&r))
    }

    fn reset(&self) -> Result<()> {
        self.gpu.wait()?;
        // SAFETY: the flag and the report are this alarm's, and its kernels have finished.
        unsafe {
            self.gpu.take_flag(self.alarm.flag.address() as usize)?;
            self.gpu.fill_zero(self.alarm.report.address() as usize, size_of::<Report>())
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // An alarm that cannot be reset is left out of use.
        if self.is_clean || self.reset().is_ok() {
            self.gpu.alarms.lock().idle.push(self.alarm);
        }
    }
}

/// Checks whose verdicts are read later, in their order.
#[derive(Default)]
pub(crate) struct CheckQueue {
    pending: Vec<(Watch, Explanation)>,
    /// All earlier than the pending checks.
    failures: VecDeque<Error>,
}

impl CheckQueue {
    /// Takes a check whose kernels have been queued, while its tensors are still borrowed. It waits
    /// only if the queue is full.
    pub fn push<R>(&mut self, watch: Watch, check: Check<R>) -> Result<()> {
        // By the time the verdict is read, the inputs may be gone.
        watch.search(check.finder, check.search)?;
        self.pending.push((watch, check.explanation));
        if self.pending.len() < BATCH { Ok(()) } else { self.settle() }
    }

    /// Takes a failure that is known already.
    pub fn push_failure(&mut self, failure: Error) -> Result<()> {
        self.settle()?;
        self.failures.push_back(failure);
        Ok(())
    }

    /// Whether a failure is known already.
    pub fn has_failure(&self) -> bool {
        !self.failures.is_empty()
    }

    /// Waits for the pending checks, and gives the earliest failure that it has not given yet.
    pub fn next_failure(&mut self) -> Result<()> {
        self.settle()?;
        self.failures.pop_front().map_or(Ok(()), Err)
    }

    /// Waits once for each device, and keeps the failures.
    fn settle(&mut self) -> Result<()> {
        let mut waited: Vec<&Arc<Gpu>> = Vec::new();
        for (Watch { gpu, .. }, _) in &self.pending {
            if !waited.iter().any(|other| Arc::ptr_eq(other, gpu)) {
                gpu.wait()?;
                waited.push(gpu);
            }
        }
        for (mut watch, explanation) in self.pending.drain(..) {
            match watch.was_raised() {
                Ok(false) => {}
                Ok(true) => self.failures.push_back(watch.explain(&explanation)),
                Err(error) => self.failures.push_back(error),
            }
        }
        Ok(())
    }
}

impl Drop for CheckQueue {
    fn drop(&mut self) {
        // Otherwise each alarm would wait and be cleared by itself, as it still does if this fails.
        let _ = self.settle();
    }
}
