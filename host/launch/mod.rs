//! Launching a user's kernel on tensors.

mod arguments;

use crate::common::panics::watched;
use crate::{Device, Error, Grid, Result};
use arguments::{Arguments, Binding};
use twinops_device::kernel::Kernel;
use twinops_device::unstable::parameters::{Call, Parameters};

/// A `#[kernel]` that takes the tuple `P`, and is not an `unsafe fn`.
#[diagnostic::on_unimplemented(
    message = "`launch` takes a safe `#[kernel]` with `In<T>`, `Out<T>` and plain parameters",
    note = "launch an `unsafe fn` with `launch_unchecked`, and an `#[elementwise]` function with `twinops::map`",
    note = "the simulator cannot see references or raw pointers, so a kernel that takes them runs only under `cust::launch!`"
)]
pub trait SafeKernel<P: Parameters> {
    #[doc(hidden)]
    fn kernel(&self) -> &Kernel<Call<P, true>>;
}

impl<P: Parameters> SafeKernel<P> for Kernel<Call<P, true>> {
    fn kernel(&self) -> &Self {
        self
    }
}

impl Device {
    /// Queues a `#[kernel]` on this GPU or simulator, with a tuple of its arguments: a reference to a
    /// tensor or a view for an `In<T>`, a `&mut Tensor` or a `ViewMut` for an `Out<T>`, and plain data.
    ///
    /// The kernel sees each tensor's elements in row-major order. One that is not contiguous goes
    /// through a copy, which reads an output too. If the kernel can panic, the call waits to learn
    /// whether it did, unless it is within [`defer_checks`](crate::defer_checks).
    ///
    /// # Errors
    /// [`Error::KernelPanic`] with the source line, after which the outputs are unspecified and the
    /// device still works. [`Error::InvalidArgument`] on the CPU, for a tensor of another dtype or
    /// device, or for a grid that the card or the kernel does not allow. On the simulator,
    /// [`Error::Driver`] for a race or any other fault.
    pub fn launch<'a, P: Parameters + 'static>(
        &self,
        kernel: &'static impl SafeKernel<P>,
        grid: Grid,
        arguments: impl Arguments<'a, P>,
    ) -> Result<()> {
        // SAFETY: the kernel is a safe function.
        unsafe { self.launch_unchecked(kernel.kernel(), grid, arguments) }
    }

    /// As [`launch`](Self::launch), for a kernel that is an `unsafe fn`.
    ///
    /// # Safety
    /// The grid and the arguments must meet the kernel's contract.
    pub unsafe fn launch_unchecked<'a, P: Parameters, const SAFE: bool>(
        &self,
        kernel: &'static Kernel<Call<P, SAFE>>,
        grid: Grid,
        arguments: impl Arguments<'a, P>,
    ) -> Result<()> {
        let entry = &kernel.entry;
        let Some(gpu) = self.gpu() else {
            let reason =
                "a kernel runs on a GPU or on `Device::simulator`; on the CPU, call its twin";
            return Err(Error::invalid(entry.name, reason));
        };
        gpu.limits.check(entry, grid).map_err(|reason| Error::invalid(entry.name, reason))?;
        let mut binding = Binding::new(entry.name, self);
        let parameters = arguments.bind(&mut binding)?;
        watched(gpu, entry.name, entry.module.can_panic(), |alarm| {
            // SAFETY: the caller's contract. The binding holds the tensors, and no output overlaps another.
            unsafe { gpu.launch(kernel, grid, &Call::new(alarm, parameters)) }
        })?;
        binding.deliver()
    }
}
