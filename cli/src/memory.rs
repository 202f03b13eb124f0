//! The same outcome each time under a limit on memory, such as `ulimit -v`: a result, or an error.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::num::NonZero;

/// Of a limit, for each thread. A thread needs far less, so the moment at which it takes its stack
/// and its buffers decides nothing.
const BYTES_PER_THREAD: u64 = 128 << 20;
/// The library asks for tensors as zeroed memory, and reports a refusal better than we could.
const LEAST_TENSOR_BYTES: usize = 1 << 20;

/// Fits the heap and the threads to the limit, if there is one.
///
/// # Safety
/// No other thread may exist yet.
pub unsafe fn prepare() {
    // glibc reserves 64 MB for each further heap. Short of that, whether it gets one depends on
    // where the system happens to put it.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the setting has no condition but that of this function.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, if limit().is_some() { 1 } else { 2 })
    };
    if limit().is_some() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads());
        // If this fails, the library works on the calling thread.
        drop(if threads() == 1 { pool.use_current_thread() } else { pool }.build_global());
    }
}

/// How many threads may work at once.
pub fn threads() -> usize {
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|text| text.parse().ok());
    let wanted =
        asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    limit().map_or(wanted, |bytes| wanted.min((bytes / BYTES_PER_THREAD).max(1) as usize))
}

/// The lesser of the limits on address space and on data, in bytes.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn limit() -> Option<u64> {
    let of = |resource| {
        let mut limit = libc::rlimit64 { rlim_cur: libc::RLIM64_INFINITY, rlim_max: 0 };
        // SAFETY: the call writes only to `limit`.
        unsafe { libc::getrlimit64(resource, &mut limit) };
        limit.rlim_cur
    };
    Some(of(libc::RLIMIT_AS).min(of(libc::RLIMIT_DATA))).filter(|&it| it != libc::RLIM64_INFINITY)
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn limit() -> Option<u64> {
    None
}

/// The system's allocator, but the program ends with an error where Rust would abort it.
struct Refusing;

#[global_allocator]
static ALLOCATOR: Refusing = Refusing;

// SAFETY: each call is passed on to the system's allocator as it is, and none unwinds.
unsafe impl GlobalAlloc for Refusing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's obligations are the same.
        or_exit(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        let memory = unsafe { System.alloc_zeroed(layout) };
        if layout.size() < LEAST_TENSOR_BYTES { or_exit(memory, layout.size()) } else { memory }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.realloc(memory, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}

fn or_exit(memory: *mut u8, bytes: usize) -> *mut u8 {
    if memory.is_null() {
        // Not through `terminal`, which allocates.
        let _ = writeln!(std::io::stderr(), "error: out of memory: no room for {bytes} bytes");
        std::process::exit(1);
    }
    memory
}
