//! A C interface over twinops' public API, so that the Python harness gives it the same inputs,
//! checks and timer as every other library. It also holds the ndarray peer. `harness/library.py` is
//! the other side.
//!
//! A function that can fail returns `false` or null, and leaves its message in [`peer_text`].

mod ndarray_call;
mod ndarray_ops;
mod pipeline_call;
mod request;
mod trace;
mod twinops_call;

use anyhow::{Result, anyhow};
use request::Request;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use twinops::Device;

/// An op bound to its inputs and output.
pub struct Call(Box<dyn Work>);

trait Work: Send {
    fn run(&mut self) -> Result<()>;

    /// Writes the result to the output, unless running does.
    fn collect(&mut self) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut() -> Result<()> + Send> Work for F {
    fn run(&mut self) -> Result<()> {
        self()
    }
}

thread_local! {
    static TEXT: RefCell<CString> = RefCell::default();
}

fn leave_text(text: &str) {
    TEXT.set(CString::new(text.replace('\0', " ")).expect("there is no NUL left"));
}

/// Turns an error or a panic into `None` and a message, so that the other workloads still run.
fn guarded<T>(body: impl FnOnce() -> Result<T>) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| Err(anyhow!("panicked")));
    result.inspect_err(|error| leave_text(&format!("{error:#}"))).ok()
}

fn boxed<T>(make: impl FnOnce() -> Result<T>) -> Option<Box<T>> {
    guarded(make).map(Box::new)
}

/// This thread's last error message or trace, valid until its next one.
#[unsafe(no_mangle)]
pub extern "C" fn peer_text() -> *const c_char {
    TEXT.with_borrow(|text| text.as_ptr())
}

/// The CPU.
#[unsafe(no_mangle)]
pub extern "C" fn peer_open_cpu() -> Box<Device> {
    Box::new(Device::cpu())
}

/// The first GPU, queuing its work on `stream`.
///
/// # Safety
/// As for [`Device::cuda_on_stream`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn peer_open_cuda(stream: *mut c_void) -> Option<Box<Device>> {
    // SAFETY: the caller's contract.
    boxed(|| Ok(unsafe { Device::cuda_on_stream(0, stream) }?))
}

/// Waits for the device.
#[unsafe(no_mangle)]
pub extern "C" fn peer_synchronize(device: &Device) -> bool {
    guarded(|| Ok(device.synchronize()?)).is_some()
}

/// Empties the device's memory pool.
#[unsafe(no_mangle)]
pub extern "C" fn peer_release_memory(device: &Device) {
    device.release_memory();
}

/// Binds the twinops op that the JSON `request` describes.
///
/// # Safety
/// `request` must be a C string. Until the call is freed, each of its operands that has an address
/// must meet the contract of [`twinops::Tensor::from_raw_parts`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn peer_prepare(
    device: &Device,
    request: *const c_char,
) -> Option<Box<Call>> {
    // SAFETY: the caller's contract.
    boxed(|| unsafe { twinops_call::prepare(device, &parse(request)?) })
}

/// Binds ndarray's form of the op that the JSON `request` describes.
///
/// # Safety
/// `request` must be a C string. Until the call is freed, its operands must be host memory that is
/// as described, and that nothing else uses while the call runs. The output must overlap nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn peer_prepare_ndarray(request: *const c_char) -> Option<Box<Call>> {
    // SAFETY: the caller's contract.
    boxed(|| unsafe { ndarray_call::prepare(parse(request)?) })
}

/// # Safety
/// `json` must be a C string.
unsafe fn parse(json: *const c_char) -> Result<Request> {
    // SAFETY: the caller's contract.
    Ok(serde_json::from_slice(unsafe { CStr::from_ptr(json) }.to_bytes())?)
}

/// Runs the op once.
#[unsafe(no_mangle)]
pub extern "C" fn peer_run(call: &mut Call) -> bool {
    guarded(|| call.0.run()).is_some()
}

/// Writes the result of the runs so far to the output, for an op that keeps it elsewhere.
#[unsafe(no_mangle)]
pub extern "C" fn peer_collect(call: &mut Call) -> bool {
    guarded(|| call.0.collect()).is_some()
}

/// Runs the op once, and leaves its launches and allocations in [`peer_text`], as JSON.
#[unsafe(no_mangle)]
pub extern "C" fn peer_trace(call: &mut Call) -> bool {
    guarded(|| trace::capture(|| call.0.run())).inspect(|trace| leave_text(trace)).is_some()
}

/// Frees a call, once the device has finished with its operands.
#[unsafe(no_mangle)]
pub extern "C" fn peer_free(call: Box<Call>) {
    drop(call);
}

/// Runs `body` within [`twinops::defer_checks`].
#[unsafe(no_mangle)]
pub extern "C" fn peer_with_deferred_checks(body: extern "C" fn()) -> bool {
    let pipeline = || {
        body();
        Ok(())
    };
    guarded(|| Ok(twinops::defer_checks(pipeline)?)).is_some()
}

/// Runs `body` on a thread of a new rayon pool.
#[unsafe(no_mangle)]
pub extern "C" fn peer_with_threads(threads: usize, body: extern "C" fn()) -> bool {
    let pool = guarded(|| Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?));
    pool.map(|pool| pool.install(|| body())).is_some()
}
