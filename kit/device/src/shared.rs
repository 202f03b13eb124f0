//! Declaring shared memory.
//!
//! Rust has no address spaces. So on the device an array is a static with a marked name, which
//! twinops-build moves to shared memory.

use crate::form;
#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
pub use crate::ptx::{generic, near};
use core::mem::MaybeUninit;

/// The block's dynamic shared memory as a raw pointer. The simulator cannot check that, and reports
/// a kernel that asks for it. It can check [`Shared::base`](crate::Shared::base).
#[inline]
#[track_caller]
pub fn dynamic_shared_mem<T>() -> *mut T {
    form::dynamic_shared_pointer().cast()
}

/// Aligned for the widest load.
#[doc(hidden)]
#[repr(C, align(16))]
pub struct Storage<T>(pub MaybeUninit<T>);

/// `shared![T; N]` is a [`Shared<T>`](crate::Shared) to a static array of `N` elements, which each
/// block has for itself. It starts uninitialised, and is aligned to 16 bytes.
///
/// Each use in the source is one array, as with a `static`, so `T` and `N` cannot be generic. A
/// kernel's arrays may take 48 KB in all, less the 16 bytes by which a panic is reported.
///
/// ```
/// use twinops_device::{shared, thread};
///
/// /// Gives each of a block's 64 threads the value of the one opposite.
/// unsafe fn mirror(value: f32) -> f32 {
///     let (tile, index) = (shared![f32; 64], thread::thread_idx_x());
///     unsafe {
///         tile.add(index).store(value);
///         thread::sync_threads();
///         tile.add(63 - index).load()
///     }
/// }
/// ```
#[macro_export]
macro_rules! shared {
    ($element:ty; $len:expr) => {
        $crate::Shared::<$element>::new($crate::shared_address!(near [$element; $len]))
    };
}

/// As [`shared!`], but a `*mut T`. The simulator cannot check that, and reports a kernel that asks
/// for it.
#[macro_export]
macro_rules! shared_array {
    ($element:ty; $len:expr) => {
        $crate::shared_address!(generic [$element; $len]).cast::<$element>()
    };
}

#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
#[macro_export]
macro_rules! shared_address {
    ($form:ident $array:ty) => {{
        static mut TWINOPS_HIDDEN_ARRAY: $crate::shared::Storage<$array> =
            $crate::shared::Storage(::core::mem::MaybeUninit::uninit());
        $crate::shared::$form((&raw mut TWINOPS_HIDDEN_ARRAY).cast())
    }};
}

#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! shared_address {
    (near $array:ty) => {{
        static LAYOUT: ::core::alloc::Layout = ::core::alloc::Layout::new::<$array>();
        $crate::host::shared_array(&LAYOUT)
    }};
    (generic $array:ty) => {{
        // Refuses a generic array, as the device's static does.
        const _: usize = ::core::mem::size_of::<$array>();
        $crate::host::raw_shared_pointer()
    }};
}
