//! The driver's entry points that cust calls, forwarded to a libcuda that is opened on first use.
//! Were it linked, as cust intends, a program would not start on a machine without a driver.
#![allow(non_snake_case)]

use crate::fork::FirstUse;
use cust::sys::CUresult;
use libloading::Library;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{LazyLock, OnceLock};

const NOT_INITIALIZED: i32 = CUresult::CUDA_ERROR_NOT_INITIALIZED as i32;
pub const CALL_REQUIRES_NEWER_DRIVER: i32 = 36;

/// From CUDA 12.5. Their callers have another way.
const OPTIONAL: [&str; 2] = ["cuCtxRecordEvent", "cuCtxWaitEvent"];

static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();

/// Whether a parent process had found the driver. Then it must not be called, not even to free
/// something: its threads are gone, and its handles are still the parent's.
pub fn is_inherited() -> bool {
    static FIRST_USE: FirstUse = FirstUse::not_yet();
    FIRST_USE.was_before_fork() && !LIBRARY.get().is_some_and(Result::is_err)
}

/// The driver, or why it could not be opened.
pub fn library() -> Result<&'static Library, &'static str> {
    let open = || {
        // SAFETY: the driver's initialisers have no requirements of their caller.
        unsafe { Library::new("libcuda.so.1") }.map_err(|error| {
            std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
        })
    };
    LIBRARY.get_or_init(open).as_ref().map_err(String::as_str)
}

/// A function that twinops needs and the driver lacks.
pub fn missing_function() -> Option<&'static str> {
    let mut needed = NAMES.iter().copied().filter(|name| !OPTIONAL.contains(name));
    // SAFETY: the pointer is not used.
    needed.find(|name| unsafe { symbol::<Ptr>(name) }.is_none())
}

/// # Safety
/// `F` must be the type of that function.
unsafe fn symbol<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: the caller's contract, and the library is never closed.
    unsafe { library().ok()?.get::<F>(name.as_bytes()).ok().map(|symbol| *symbol) }
}

thread_local! {
    static LAST_FAILURE: Cell<i32> = const { Cell::new(0) };
}

/// The status of this thread's last failed call, which cust's enum may not have.
pub fn last_failure() -> i32 {
    LAST_FAILURE.get()
}

/// The driver's own words for a status.
pub fn describe(status: i32) -> String {
    type Describe = unsafe extern "C" fn(i32, *mut *const c_char) -> i32;
    let mut text = std::ptr::null();
    // SAFETY: that is the function's type, and on success it points `text` at a static string.
    let text = unsafe {
        let known =
            symbol::<Describe>("cuGetErrorString").is_some_and(|f| f(status, &mut text) == 0);
        if known { CStr::from_ptr(text) } else { c"unknown error" }
    };
    text.to_string_lossy().into_owned()
}

/// cust's enum stops at CUDA 11.4, and a later code in it would be undefined behaviour.
fn to_cust(status: i32) -> CUresult {
    if status != 0 {
        LAST_FAILURE.set(status);
    }
    match status {
        0..=8
        | 34
        | 100..=102
        | 200..=202
        | 205..=224
        | 300..=304
        | 400
        | 401
        | 500
        | 600
        | 700..=705
        | 708..=720
        | 800..=809
        | 900..=911 => {
            // SAFETY: the enum is `repr(i32)` and has each of these values.
            unsafe { std::mem::transmute::<i32, CUresult>(status) }
        }
        _ => CUresult::CUDA_ERROR_UNKNOWN,
    }
}

type Ptr = *mut c_void;

macro_rules! forward {
    ($($name:ident($($arg:ident: $ty:ty),*);)*) => {
        const NAMES: &[&str] = &[$(stringify!($name)),*];
        $(
            // A shared library must not export these, or another libcuda could take their place.
            std::arch::global_asm!(concat!(".hidden ", stringify!($name)));

            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($arg: $ty),*) -> CUresult {
                type Function = unsafe extern "C" fn($($ty),*) -> i32;
                static FUNCTION: LazyLock<Option<Function>> = LazyLock::new(|| {
                    // SAFETY: the list below gives each function its type in the driver's header.
                    unsafe { symbol(stringify!($name)) }
                });
                if is_inherited() {
                    return to_cust(NOT_INITIALIZED);
                }
                // SAFETY: the caller meets that function's contract.
                let call = |function: Function| unsafe { function($($arg),*) };
                to_cust(FUNCTION.map_or(CALL_REQUIRES_NEWER_DRIVER, call))
            }
        )*
    };
}

forward! {
    cuInit(flags: u32);
    cuDriverGetVersion(version: Ptr);
    cuGetErrorString(status: i32, text: Ptr);
    cuDeviceGet(device: Ptr, ordinal: i32);
    cuDeviceGetCount(count: Ptr);
    cuDeviceGetName(name: Ptr, capacity: i32, device: i32);
    cuDeviceGetAttribute(value: Ptr, attribute: u32, device: i32);
    cuDeviceTotalMem_v2(bytes: Ptr, device: i32);
    cuDevicePrimaryCtxRetain(context: Ptr, device: i32);
    cuDevicePrimaryCtxRelease_v2(device: i32);
    cuCtxGetCurrent(context: Ptr);
    cuCtxSetCurrent(context: Ptr);
    cuCtxSynchronize();
    cuCtxRecordEvent(context: Ptr, event: Ptr);
    cuCtxWaitEvent(context: Ptr, event: Ptr);
    cuModuleLoadDataEx(module: Ptr, image: Ptr, count: u32, options: Ptr, values: Ptr);
    cuModuleGetFunction(function: Ptr, module: Ptr, name: Ptr);
    cuModuleUnload(module: Ptr);
    cuCtxGetLimit(value: Ptr, limit: u32);
    cuCtxSetLimit(limit: u32, value: usize);
    cuFuncGetAttribute(value: Ptr, attribute: u32, function: Ptr);
    cuFuncSetAttribute(function: Ptr, attribute: u32, value: i32);
    cuStreamCreateWithPriority(stream: Ptr, flags: u32, priority: i32);
    cuStreamSynchronize(stream: Ptr);
    cuStreamDestroy_v2(stream: Ptr);
    cuStreamWaitEvent(stream: Ptr, event: Ptr, flags: u32);
    cuStreamIsCapturing(stream: Ptr, status: Ptr);
    cuStreamBeginCapture_v2(stream: Ptr, mode: u32);
    cuStreamEndCapture(stream: Ptr, nodes: Ptr);
    cuThreadExchangeStreamCaptureMode(mode: Ptr);
    cuGraphInstantiate_v2(graph: Ptr, nodes: Ptr, faulty_node: Ptr, log: Ptr, log_bytes: usize);
    cuGraphLaunch(graph: Ptr, stream: Ptr);
    cuGraphDestroy(nodes: Ptr);
    cuGraphExecDestroy(graph: Ptr);
    cuDeviceCanAccessPeer(answer: Ptr, device: i32, peer: i32);
    cuCtxEnablePeerAccess(peer: Ptr, flags: u32);
    cuMemcpyPeerAsync(to: u64, to_context: Ptr, from: u64, from_context: Ptr, bytes: usize, stream: Ptr);
    cuEventCreate(event: Ptr, flags: u32);
    cuEventRecord(event: Ptr, stream: Ptr);
    cuEventSynchronize(event: Ptr);
    cuEventDestroy_v2(event: Ptr);
    cuMemAlloc_v2(address: Ptr, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemHostAlloc(page: Ptr, bytes: usize, flags: u32);
    cuMemFreeHost(page: Ptr);
    cuMemcpyHtoDAsync_v2(to: u64, from: Ptr, bytes: usize, stream: Ptr);
    cuMemcpyDtoHAsync_v2(to: Ptr, from: u64, bytes: usize, stream: Ptr);
    cuMemsetD8Async(to: u64, value: u8, bytes: usize, stream: Ptr);
    cuLaunchKernel(
        function: Ptr, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32,
        block_z: u32, shared_bytes: u32, stream: Ptr, parameters: Ptr, extra: Ptr
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_newer_than_cust_keeps_its_number() {
        assert_eq!(to_cust(2), CUresult::CUDA_ERROR_OUT_OF_MEMORY);
        assert_eq!(to_cust(912), CUresult::CUDA_ERROR_UNKNOWN);
        assert_eq!(last_failure(), 912);
    }
}
