//! Lending kernels an alarm, and reading it.

use super::{Gpu, global};
use crate::Result;
use std::sync::Arc;
use twinops_device::alarm::{Alarm, Report};

/// The alarms allocated at a time.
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
                    self.fill_zero(reports, bytes).and_then(|()| self.driver.allocate_flags(BATCH));
                flags.inspect_err(|_| self.driver.free(reports))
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
pub struct Watch {
    gpu: Arc<Gpu>,
    pub alarm: Alarm,
    /// Whether the alarm is known not to have been raised.
    is_clean: bool,
}

impl Watch {
    /// Waits for the device, and says whether the alarm was raised. Ask only once.
    pub fn wait_for_verdict(&mut self) -> Result<bool> {
        self.gpu.wait()?;
        // SAFETY: the device has just been waited for.
        unsafe { self.was_raised() }
    }

    /// As [`wait_for_verdict`](Self::wait_for_verdict), without the wait.
    ///
    /// # Safety
    /// The kernels that have this alarm must have finished.
    pub unsafe fn was_raised(&mut self) -> Result<bool> {
        // SAFETY: the caller's contract, and the flag is this alarm's.
        self.is_clean = !unsafe { self.gpu.driver.take_flag(self.alarm.flag.address() as usize) }?;
        Ok(!self.is_clean)
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.gpu
    }

    /// What the kernels have reported. Waits for them.
    pub fn report(&self) -> Result<Report> {
        // SAFETY: the report is allocated for as long as the device is, and was zeroed.
        unsafe { self.gpu.read(self.alarm.report) }
    }

    fn reset(&self) -> Result<()> {
        self.gpu.wait()?;
        // SAFETY: the flag and the report are this alarm's, and its kernels have finished.
        unsafe {
            self.gpu.driver.take_flag(self.alarm.flag.address() as usize)?;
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
