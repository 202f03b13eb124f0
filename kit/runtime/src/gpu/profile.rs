//! Profiling a simulated card.

use super::Gpu;
use crate::Result;
use parking_lot::Mutex;
use twinops_simulator::{Profile, Simulator};

/// Ends a profile if its work panics, so that later launches do not pay for it.
struct Open<'a> {
    gpu: &'a Gpu,
    simulator: &'a Mutex<Simulator>,
    number: u64,
}

impl Open<'_> {
    fn finish(&self) -> Result<Profile> {
        self.gpu.check_usable()?;
        Ok(self.simulator.lock().finish_profile(self.number))
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

impl Gpu {
    /// Profiles every launch on the card while `work` runs. If the card is not simulated, this is
    /// `None` and `work` does not run.
    pub fn profile<T>(&self, work: impl FnOnce() -> T) -> Result<Option<(T, Profile)>> {
        self.check_usable()?;
        let Some(simulator) = self.driver.simulator() else { return Ok(None) };
        let open = Open { gpu: self, simulator, number: simulator.lock().start_profile() };
        Ok(Some((work(), open.finish()?)))
    }
}
