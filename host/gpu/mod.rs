//! What the ops' GPU sides share: a card's driver, its memory pool and its checks.

mod checks;
#[cfg_attr(not(all(feature = "cuda", target_os = "linux")), path = "no_cuda.rs")]
pub(crate) mod cuda;
mod deferred;
mod driver;
mod feed;
pub(crate) mod indexing;
mod limits;
mod pool;
#[cfg(feature = "sim")]
pub(crate) mod sim;
pub(crate) mod tally;

pub(crate) use checks::{CheckQueue, Watch};
pub use deferred::defer_checks;
pub(crate) use deferred::settle_deferred;
pub(crate) use driver::Neighbours;
pub(crate) use feed::feed;
pub(crate) use limits::Limits;
pub(crate) use pool::Buffer;

use crate::fork::FirstUse;
use crate::{Error, Result};
use bytemuck::Pod;
use driver::Driver;
use parking_lot::Mutex;
use std::ops::Deref;
use twinops_kernels::device::Global;
use twinops_kernels::kernel::{Kernel, LaunchShape};

pub(crate) struct Gpu {
    pub name: String,
    pub limits: Limits,
    opened: FirstUse,
    driver: Box<dyn Driver>,
    pool: Mutex<pool::Pool>,
    rings: feed::Rings,
    alarms: Mutex<checks::Alarms>,
}

impl Gpu {
    fn new(name: String, driver: Box<dyn Driver>, pooled: bool) -> Self {
        let limits = driver.limits();
        let pool = Mutex::new(pool::Pool::new(pooled, &limits));
        let (rings, alarms) = Default::default();
        Self { name, limits, opened: FirstUse::now(), driver, pool, rings, alarms }
    }

    /// Refuses a device that a fork has inherited. This comes before any of its locks is taken.
    pub fn check_usable(&self) -> Result<()> {
        if self.opened.was_before_fork() { Err(forked()) } else { Ok(()) }
    }

    /// Queues a kernel.
    ///
    /// # Safety
    /// `shape` and `args` must meet the kernel's contract. The memory that it uses must be borrowed
    /// now; whoever frees it does so in the stream's order.
    pub unsafe fn run<Args>(
        &self,
        kernel: &Kernel<Args>,
        shape: LaunchShape,
        args: &Args,
    ) -> Result<()> {
        self.check_usable()?;
        let LaunchShape { blocks, threads, shared_bytes } = shape;
        tracing::debug!(target: "twinops::launch", kernel = kernel.entry.name, blocks, threads, shared_bytes);
        // SAFETY: the caller's contract, and `Args` is this kernel's struct.
        let launch =
            || unsafe { self.driver.launch(&kernel.entry, shape, std::ptr::from_ref(args).cast()) };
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
}

impl Deref for Gpu {
    type Target = dyn Driver;

    fn deref(&self) -> &Self::Target {
        &*self.driver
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

fn forked() -> Error {
    let reason = "a GPU cannot be used in a process that was forked after its parent had used one; \
                  start the process afresh (in Python, with the spawn method), or use the CPU";
    Error::NoDevice { reason: reason.into() }
}

/// A kernel's pointer to an address.
pub(crate) fn global<T: Copy>(address: usize) -> Global<T> {
    Global::new(address as u64)
}
