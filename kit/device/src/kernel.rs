//! How a kernel is declared, and how the host names it.

use core::marker::PhantomData;
use core::sync::atomic::{AtomicPtr, Ordering};

/// A kernel that takes `Args`, so that a launch with other arguments does not compile.
pub struct Kernel<Args> {
    pub entry: Entry,
    args: PhantomData<fn(Args)>,
}

/// What a driver needs to launch a kernel, whatever its arguments are. Its address tells it from any
/// other kernel of the same name.
#[derive(Debug)]
pub struct Entry {
    /// The entry point within its module.
    pub name: &'static str,
    pub module: Module,
    /// The largest block that the kernel was compiled for.
    pub max_threads: u32,
    /// How many such blocks a multiprocessor has registers for, at least.
    pub resident_blocks: u32,
    /// Runs one thread of the kernel on the host, given a pointer to its argument struct.
    #[cfg(feature = "simulate")]
    pub run: unsafe fn(*const ()),
}

/// A kernel's PTX. That is made from the kernel's crate, so the crate cannot hold it: the one that
/// builds it attaches it when the program is loaded.
#[derive(Debug)]
pub struct Module(AtomicPtr<&'static str>);

impl Module {
    pub const fn unattached() -> Self {
        Self(AtomicPtr::new(core::ptr::null_mut()))
    }

    /// # Safety
    /// The PTX must have the kernel's entry point, with its arguments and its contract.
    pub unsafe fn attach(&self, ptx: &'static &'static str) {
        self.0.store(core::ptr::from_ref(ptx).cast_mut(), Ordering::Release);
    }

    /// Whether its PTX has a path to a panic, which twinops-build notes on the second line.
    pub fn can_panic(&self) -> bool {
        self.ptx().is_some_and(|ptx| ptx.lines().nth(1) == Some("// can panic"))
    }

    pub fn ptx(&self) -> Option<&'static str> {
        // SAFETY: the pointer is null, or was a `'static` reference.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }.copied()
    }
}

impl<Args> Kernel<Args> {
    #[doc(hidden)]
    pub const fn new(entry: Entry) -> Self {
        Self { entry, args: PhantomData }
    }

    /// # Safety
    /// As for [`Module::attach`]. `ARGS_BYTES` is the size of the arguments in that PTX.
    #[doc(hidden)]
    pub unsafe fn attach<const ARGS_BYTES: usize>(&self, ptx: &'static &'static str) {
        const {
            let reason = "this kernel has other parameters on the device, where its crate has only its default features";
            assert!(size_of::<Args>() == ARGS_BYTES, "{}", reason);
        }
        // SAFETY: the caller's contract.
        unsafe { self.entry.module.attach(ptx) }
    }
}

/// A one-dimensional grid of one-dimensional blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchShape {
    pub blocks: u32,
    /// Threads in a block: a multiple of the warp size.
    pub threads: u32,
    /// Dynamic shared memory for each block.
    pub shared_bytes: u32,
}

/// Declares kernels that share an argument struct and launch bounds. Each becomes a PTX entry
/// point on the device, and a `static` [`Kernel`] of the same name on the host. The path to that
/// must be public, for its PTX to be attached.
///
/// `threads` is the largest block. `resident` is the number of such blocks that must fit on a
/// multiprocessor of 65,536 registers, which caps the registers of a thread.
///
/// ```
/// # use twinops_device::{Global, kernels, thread};
/// #[derive(Clone, Copy)]
/// #[repr(C)]
/// pub struct IotaArgs {
///     pub out: Global<u32>,
/// }
///
/// unsafe fn iota(args: &IotaArgs) {
///     let index = thread::index_1d();
///     unsafe { args.out.add(index).store(index) }
/// }
///
/// kernels! {
///     IotaArgs, threads = 256, resident = 1;
///     iota_u32 = iota;
/// }
/// assert_eq!(iota_u32.entry.name, "iota_u32");
/// ```
#[macro_export]
#[cfg_attr(target_arch = "nvptx64", allow_internal_unstable(abi_ptx, asm_experimental_arch))]
macro_rules! kernels {
    ($args:ty, threads = $threads:expr, resident = $resident:expr;
     $($(#[$doc:meta])* $name:ident = $body:expr;)+) => {$(
        // In a module of its own, each kernel is compiled apart, and only when it has changed.
        #[cfg(target_arch = "nvptx64")]
        mod $name {
            use super::*;

            #[unsafe(export_name = stringify!($name))]
            #[allow(improper_ctypes_definitions, reason = "both sides are Rust, so a field may be empty")]
            unsafe extern "ptx-kernel" fn __entry_point(__args: $args) {
                let __body: unsafe fn(&$args) = $body;
                // SAFETY: the note to twinops-build is a comment, and the host that launches a kernel
                // upholds its body's contract.
                unsafe {
                    core::arch::asm!(
                        concat!("// kernel ", module_path!(), " {} {} {}"),
                        const { ::core::convert::identity::<u32>($threads) },
                        const { ::core::convert::identity::<u32>($resident) },
                        const ::core::mem::size_of::<$args>(),
                        options(nostack),
                    );
                    __body(&__args)
                }
            }
        }

        $(#[$doc])*
        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(non_upper_case_globals)]
        pub static $name: $crate::kernel::Kernel<$args> =
            $crate::kernel::Kernel::new($crate::entry!($name, $args, $threads, $resident, $body));
    )+};
}

#[cfg(feature = "simulate")]
#[doc(hidden)]
#[macro_export]
macro_rules! entry {
    ($name:ident, $args:ty, $threads:expr, $resident:expr, $body:expr) => {{
        // Not a closure, so that an edit to one kernel recompiles fewer of the others.
        unsafe fn __run(__args: *const ()) {
            // SAFETY: the caller of `run` passes this kernel's arguments and upholds its contract.
            unsafe { $body(&*__args.cast::<$args>()) }
        }
        $crate::kernel::Entry {
            name: stringify!($name),
            module: $crate::kernel::Module::unattached(),
            max_threads: $threads,
            resident_blocks: $resident,
            run: __run,
        }
    }};
}

#[cfg(not(feature = "simulate"))]
#[doc(hidden)]
#[macro_export]
macro_rules! entry {
    ($name:ident, $args:ty, $threads:expr, $resident:expr, $body:expr) => {{
        // Checks the body's type without generating host code for it.
        const _: unsafe fn(&$args) = $body;
        $crate::kernel::Entry {
            name: stringify!($name),
            module: $crate::kernel::Module::unattached(),
            max_threads: $threads,
            resident_blocks: $resident,
        }
    }};
}
