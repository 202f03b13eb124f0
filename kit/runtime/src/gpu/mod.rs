//! One card: its driver, its memory pool, its alarms and its staging buffers.

mod alarms;
mod graph;
mod mark;
mod pool;
#[cfg(feature = "sim")]
mod profile;
pub mod staging;
mod streams;

pub use alarms::Watch;
pub use graph::Graph;
pub use mark::Mark;
pub use pool::Buffer;

use crate::driver::{Driver, OtherStreams, arguments};
use crate::error::forked;
use crate::fork::FirstUse;
use crate::{Error, Limits, Result};
use bytemuck::Pod;
use parking_lot::Mutex;
use std::sync::Arc;
use twinops_device::kernel::{Kernel, LaunchShape};
use twinops_device::{Global, Grid};

/// A kernel with its grid and arguments, as a plan gives it.
pub struct Launch<Args: 'static> {
    pub kernel: &'static Kernel<Args>,
    pub shape: LaunchShape,
    pub args: Args,
}

impl<Args> Launch<Args> {
    /// # Safety
    /// As for [`Gpu::launch`].
    pub unsafe fn on(&self, gpu: &Gpu) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { gpu.launch(self.kernel, self.shape, &self.args) }
    }
}

/// Work is queued in the order of the calls.
pub struct Gpu {
    pub name: String,
    pub limits: Limits,
    opened: FirstUse,
    driver: Box<dyn Driver>,
    pool: Mutex<pool::Pool>,
    rings: staging::Rings,
    alarms: Mutex<alarms::Alarms>,
    /// Shared by the streams of one card.
    graphs: Arc<graph::Graphs>,
}

impl Gpu {
    pub(crate) fn new(name: String, driver: Box<dyn Driver>, pooled: bool) -> Self {
        let limits = driver.limits();
        let pool = Mutex::new(pool::Pool::new(pooled, &limits));
        let (rings, alarms, graphs) = Default::default();
        Self { name, limits, opened: FirstUse::now(), driver, pool, rings, alarms, graphs }
    }

    /// Refuses a device that a fork has inherited. This comes before any of its locks is taken.
    #[inline]
    pub fn check_usable(&self) -> Result<()> {
        if self.opened.was_before_fork() { Err(forked()) } else { Ok(()) }
    }

    /// Queues a kernel.
    ///
    /// # Safety
    /// `grid` and `args` must meet the kernel's contract. The memory that it uses must be borrowed
    /// now; whoever frees it does so in the stream's order.
    pub unsafe fn launch<Args>(
        &self,
        kernel: &'static Kernel<Args>,
        grid: impl Into<Grid>,
        args: &Args,
    ) -> Result<()> {
        self.check_usable()?;
        let grid: Grid = grid.into();
        let count = |sides: [u32; 3]| sides.into_iter().fold(1, u32::saturating_mul);
        tracing::debug!(
            target: "twinops::launch",
            kernel = kernel.entry.name,
            blocks = count(grid.blocks),
            threads = count(grid.threads),
            shared_bytes = grid.shared_bytes,
        );
        // SAFETY: the caller's contract, and `Args` is this kernel's struct.
        let launch = || unsafe { self.driver.launch(&kernel.entry, grid, arguments(args)) };
        match launch() {
            // A first launch loads the kernel, which needs memory too.
            Err(Error::OutOfMemory { .. }) => {
                self.release_memory();
                launch()
            }
            result => result,
        }
    }

    /// Waits for queued work and reads a value.
    ///
    /// # Safety
    /// The value must be allocated and written.
    pub unsafe fn read<T: Pod>(&self, from: Global<T>) -> Result<T> {
        let mut value = T::zeroed();
        // SAFETY: the caller's contract.
        unsafe { self.download(bytemuck::bytes_of_mut(&mut value), from.address() as usize) }?;
        Ok(value)
    }

    /// Is finished with `bytes` when it returns.
    ///
    /// # Safety
    /// The target must be allocated, and not in use through a shared borrow.
    pub unsafe fn upload(&self, address: usize, bytes: &[u8]) -> Result<()> {
        self.check_not_capturing("a copy from the host")?;
        // SAFETY: the caller's contract.
        unsafe { self.driver.upload(address, bytes) }
    }

    /// Waits for queued work.
    ///
    /// # Safety
    /// The source must be allocated.
    pub unsafe fn download(&self, bytes: &mut [u8], address: usize) -> Result<()> {
        self.check_not_capturing("a copy to the host")?;
        // SAFETY: the caller's contract.
        unsafe { self.driver.download(bytes, address) }
    }

    /// # Safety
    /// As for [`upload`](Self::upload).
    pub unsafe fn fill_zero(&self, address: usize, bytes: usize) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.driver.fill_zero(address, bytes) }
    }

    pub fn wait(&self) -> Result<()> {
        self.check_not_capturing("a wait for the device")?;
        self.driver.wait()
    }

    /// `None` if no other library can use the card.
    pub fn other_streams(&self) -> Option<&dyn OtherStreams> {
        self.driver.other_streams()
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.release_memory();
        for address in self.alarms.get_mut().take_allocations() {
            // SAFETY: a call or a deferred check that uses an alarm keeps the device alive.
            unsafe { self.driver.free(address) };
        }
    }
}

/// A kernel's pointer to an address.
pub fn global<T: Copy>(address: usize) -> Global<T> {
    Global::new(address as u64)
}
