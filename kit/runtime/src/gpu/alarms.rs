//! Lending kernels an alarm, and reading it.

use super::graph::Epoch;
use super::{Gpu, global};
use crate::Result;
use crate::current::on_own_streams;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use twinops_device::alarm::{Alarm, Report};

/// The alarms allocated at a time.
const BATCH: usize = 1024;
/// The first word of a report says that the alarm is raised, and the rest says why.
const RAISED_BYTES: usize = size_of::<u64>();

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
    /// An alarm that has not been raised. In a graph, each replay starts by lowering it, but its flag
    /// and its report stay until they are read.
    pub fn watch(self: &Arc<Self>) -> Result<Watch> {
        let captured = self.is_capturing().then(|| self.epoch());
        let watch = Watch {
            gpu: self.clone(),
            alarm: self.take_alarm()?,
            is_clean: false.into(),
            captured,
        };
        if captured.is_some() {
            // SAFETY: the word is this alarm's.
            unsafe { self.fill_zero(watch.report_address(), RAISED_BYTES) }?;
        }
        Ok(watch)
    }

    fn take_alarm(&self) -> Result<Alarm> {
        self.check_usable()?;
        let mut alarms = self.alarms.lock();
        if alarms.idle.is_empty() {
            let bytes = BATCH * size_of::<Report>();
            let reports = self.allocate_or_make_room(bytes)?;
            // SAFETY: the allocation is new and that large, and nothing else knows of it.
            let flags = unsafe {
                let cleared = on_own_streams(|| self.clear_for_any_stream(reports, bytes));
                let flags = cleared.and_then(|()| self.driver.allocate_flags(BATCH));
                flags.inspect_err(|_| self.driver.free(reports))
            }?;
            alarms.allocations.push(reports);
            let (reports, flags) = (global(reports), global(flags));
            let alarm = |i: u64| Alarm { report: reports.add(i), flag: flags.add(i) };
            alarms.idle.extend((0..BATCH as u64).map(alarm));
        }
        Ok(alarms.idle.pop().expect("refilled above"))
    }

    /// # Safety
    /// As for [`fill_zero`](Self::fill_zero).
    unsafe fn clear_for_any_stream(&self, address: usize, bytes: usize) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.fill_zero(address, bytes) }.and_then(|()| self.wait())
    }
}

/// The loan of an alarm.
pub struct Watch {
    gpu: Arc<Gpu>,
    pub alarm: Alarm,
    /// Whether the alarm is known not to have been raised.
    is_clean: AtomicBool,
    /// When it went into a graph, each of whose replays may raise it.
    captured: Option<Epoch>,
}

impl Watch {
    /// Waits for the device, and says whether the alarm was raised. Ask only once, or once after each
    /// replay.
    #[inline]
    pub fn wait_for_verdict(&self) -> Result<bool> {
        self.gpu.wait()?;
        // SAFETY: the device has just been waited for.
        unsafe { self.was_raised() }
    }

    /// As [`wait_for_verdict`](Self::wait_for_verdict), without the wait.
    ///
    /// # Safety
    /// The kernels that have this alarm must have finished, or else be in a graph.
    #[inline]
    pub unsafe fn was_raised(&self) -> Result<bool> {
        // SAFETY: the flag is this alarm's.
        let was_raised = unsafe { self.gpu.driver.take_flag(self.alarm.flag.address() as usize) }?;
        self.is_clean.store(!was_raised && self.captured.is_none(), Ordering::Relaxed);
        Ok(was_raised)
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.gpu
    }

    pub fn is_captured(&self) -> bool {
        self.captured.is_some()
    }

    /// What the kernels have reported. Waits for them. In a graph, this makes room for the next report.
    pub fn report(&self) -> Result<Report> {
        // SAFETY: the report is this alarm's, is allocated for as long as the device is, and was zeroed.
        unsafe {
            let report = self.gpu.read(self.alarm.report)?;
            if self.is_captured() {
                let (reasons, bytes) =
                    (self.report_address() + RAISED_BYTES, size_of::<Report>() - RAISED_BYTES);
                self.gpu.clear_for_any_stream(reasons, bytes)?;
            }
            Ok(report)
        }
    }

    fn report_address(&self) -> usize {
        self.alarm.report.address() as usize
    }

    fn reset(&self) -> Result<()> {
        self.gpu.wait()?;
        // SAFETY: the flag and the report are this alarm's, and its kernels have finished.
        unsafe {
            self.gpu.driver.take_flag(self.alarm.flag.address() as usize)?;
            self.gpu.clear_for_any_stream(self.report_address(), size_of::<Report>())
        }
    }

    fn is_kept_for_a_graph(&self, made: Epoch) -> bool {
        let successor = || Self { gpu: self.gpu.clone(), is_clean: false.into(), ..*self };
        self.gpu.check_usable().is_err() || self.gpu.keep_for_graphs(made, successor)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if self.captured.is_some_and(|made| self.is_kept_for_a_graph(made)) {
            return;
        }
        // An alarm that cannot be reset is left out of use.
        if *self.is_clean.get_mut() || self.reset().is_ok() {
            self.gpu.alarms.lock().idle.push(self.alarm);
        }
    }
}
