//! Where tensors live and ops run.

use crate::checks::settle_deferred;
use crate::{Error, Result};
use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;
use twinops_runtime::{Gpu, GpuInfo, OtherStreams, cuda};

/// The CPU, or a GPU with one stream of work and a pool of memory. Clones are the same device.
///
/// Threads may share a device. A GPU op is queued and returns at once, unless it has data to check
/// (see [`defer_checks`](crate::defer_checks)); reading a tensor waits for the queue.
///
/// In the child of a `fork`, CPU ops work, on one thread if the parent's ops had used the thread
/// pool. If only other code had started rayon's global pool, the child must make a pool of its own.
/// If the parent had used a GPU, every GPU call fails with [`Error::NoDevice`], and drops do nothing.
#[derive(Clone)]
pub struct Device(Option<Arc<Gpu>>);

impl Device {
    /// The CPU. Ops run on their twins, in rayon's current thread pool.
    pub const fn cpu() -> Self {
        Self(None)
    }

    /// The CUDA GPU with this ordinal. Asking again gives the same device.
    ///
    /// # Errors
    /// [`Error::NoDevice`] if there is no such card or no driver, or in a build without the cargo
    /// feature `cuda`.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        Ok(Self::from_gpu(cuda::shared(ordinal)?))
    }

    /// A new device that queues its work on another library's `CUstream`. Null is the legacy
    /// default stream.
    ///
    /// # Errors
    /// As for [`Device::cuda`].
    ///
    /// # Safety
    /// The stream must belong to that card's primary context, and outlive the device and its
    /// tensors. It must be one stream for all threads, so not `CU_STREAM_PER_THREAD`.
    pub unsafe fn cuda_on_stream(ordinal: usize, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's contract.
        Ok(Self::from_gpu(unsafe { cuda::on_stream(ordinal, stream) }?))
    }

    /// A new device on the same card, whose stream runs beside this one's and beside the legacy
    /// default stream. It has a pool of its own, and shares the loaded kernels. Tensors reach it by
    /// [`Tensor::lend_to`](crate::Tensor::lend_to), or by a copy that stays on the card. For the CPU
    /// this is the CPU.
    ///
    /// # Errors
    /// A failure of the driver.
    pub fn new_stream(&self) -> Result<Self> {
        Ok(Self(self.gpu().map(|gpu| gpu.new_stream()).transpose()?))
    }

    /// The first GPU that works, or else the CPU. [`best_gpu`](Self::best_gpu) says why there was none.
    pub fn best() -> Self {
        Self::best_gpu().unwrap_or(Self::cpu())
    }

    /// The first GPU that works.
    ///
    /// # Errors
    /// Why there is no GPU, or why the first one cannot be opened.
    pub fn best_gpu() -> Result<Self> {
        let gpus = Self::gpus()?;
        let first = Self::cuda(gpus.first().map_or(0, |gpu| gpu.ordinal));
        first.or_else(|reason| {
            gpus.iter().skip(1).find_map(|gpu| Self::cuda(gpu.ordinal).ok()).ok_or(reason)
        })
    }

    /// A new simulated GPU, which runs the real kernels on the CPU under checks.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] for limits that no kernel could run under.
    #[cfg(feature = "sim")]
    pub fn simulator(options: crate::SimulatorOptions) -> Result<Self> {
        Ok(Self::from_gpu(twinops_runtime::sim::open(options, None)?))
    }

    /// For twinops' own tests. It is no part of the API.
    #[cfg(feature = "sim")]
    #[doc(hidden)]
    pub fn probed_simulator(
        options: crate::SimulatorOptions,
        probe: &crate::Probe,
    ) -> Result<Self> {
        Ok(Self::from_gpu(twinops_runtime::sim::open(options, Some(probe.clone()))?))
    }

    /// Runs `work`, and says for each source line what its kernels' memory accesses would cost on a
    /// card. The profile has every launch on this simulator meanwhile, from any thread.
    ///
    /// ```
    /// use twinops::{BinaryOp, DType, Device, SimulatorOptions, Tensor, broadcast};
    ///
    /// let device = Device::simulator(SimulatorOptions::h100())?;
    /// let x = Tensor::zeros(&device, DType::F32, &[4096])?;
    /// let (profile, _sum) = device.profile(|| broadcast(BinaryOp::Add, &x, &x))?;
    /// println!("{profile}");
    /// let sectors: u64 = profile.rows().iter().map(|row| row.sectors).sum();
    /// assert_eq!(sectors, 3 * 4096 * 4 / 32);
    /// # Ok::<(), twinops::Error>(())
    /// ```
    ///
    /// # Errors
    /// The error of `work`. [`Error::InvalidArgument`], without running it, if this device is not a
    /// [simulator](Self::simulator).
    #[cfg(feature = "sim")]
    pub fn profile<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(crate::Profile, T)> {
        let Some((result, profile)) = self.gpu().map_or(Ok(None), |gpu| gpu.profile(work))? else {
            let reason = format!("{self} is not simulated; run the work on a Device::simulator");
            return Err(Error::invalid("profile", reason));
        };
        Ok((profile, result?))
    }

    /// The machine's CUDA GPUs: at least one.
    ///
    /// # Errors
    /// [`Error::NoDevice`], which says why there are none.
    pub fn gpus() -> Result<Vec<GpuInfo>> {
        Ok(cuda::list()?)
    }

    /// Whether this is the CPU.
    pub fn is_cpu(&self) -> bool {
        self.0.is_none()
    }

    /// Waits for all queued work.
    ///
    /// # Errors
    /// The first error of this thread's deferred checks, or a failure of the driver.
    pub fn synchronize(&self) -> Result<()> {
        settle_deferred()?;
        Ok(self.gpu().map_or(Ok(()), |gpu| gpu.wait())?)
    }

    /// Gives the pool's unused memory back to the driver, for other libraries to use.
    pub fn release_memory(&self) {
        if let Some(gpu) = self.gpu() {
            gpu.release_memory();
        }
    }

    /// The `CUstream` that a CUDA device queues its work on, for another library to order its own
    /// work against. It lives as long as the device.
    pub fn cuda_stream(&self) -> Option<*mut c_void> {
        self.other_streams().map(OtherStreams::work_stream)
    }

    /// Has what is queued on another `CUstream` from now on wait for this device's work so far. The
    /// caller does not wait. It does nothing on a device without a stream.
    ///
    /// # Errors
    /// A failure of the driver.
    ///
    /// # Safety
    /// The stream must be alive, and belong to this card's primary context.
    pub unsafe fn precede_stream(&self, stream: *mut c_void) -> Result<()> {
        // SAFETY: the caller's contract.
        Ok(self.other_streams().map_or(Ok(()), |others| unsafe { others.precede(stream) })?)
    }

    /// As [`precede_stream`](Self::precede_stream), for every stream on the card. With a driver
    /// older than CUDA 12.5, the caller waits instead.
    ///
    /// # Errors
    /// A failure of the driver, as when a stream is being captured into a graph.
    pub fn precede_all_streams(&self) -> Result<()> {
        Ok(self.other_streams().map_or(Ok(()), OtherStreams::precede_all)?)
    }

    /// Has this device's work from now on wait for all that is queued on the card. Call it before
    /// dropping a tensor that other streams may still be using, since its memory is reused in the
    /// order of this device's stream. With a driver older than CUDA 12.5, the caller waits instead.
    ///
    /// # Errors
    /// As for [`precede_all_streams`](Self::precede_all_streams).
    pub fn follow_all_streams(&self) -> Result<()> {
        Ok(self.other_streams().map_or(Ok(()), OtherStreams::follow_all)?)
    }

    fn other_streams(&self) -> Option<&dyn OtherStreams> {
        self.gpu()?.other_streams()
    }

    fn from_gpu(gpu: Arc<Gpu>) -> Self {
        Self(Some(gpu))
    }

    pub(crate) fn gpu(&self) -> Option<&Arc<Gpu>> {
        self.0.as_ref()
    }

    /// Refuses tensors on two devices: nothing is copied unasked.
    pub(crate) fn check_same(&self, op: &'static str, other: &Self) -> Result<()> {
        if self == other {
            return Ok(());
        }
        let reason =
            format!("the tensors are on two devices, {self} and {other}; move one with to_device");
        Err(Error::invalid(op, reason))
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.gpu().map(Arc::as_ptr) == other.gpu().map(Arc::as_ptr)
    }
}

impl Eq for Device {}

/// `cpu`, `cuda:N` or `sim`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.gpu().map_or("cpu", |gpu| &gpu.name))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
