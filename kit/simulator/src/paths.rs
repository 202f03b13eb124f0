//! Numbers the chains of calls by which threads reach a barrier or an exchange.
//!
//! Unwinding takes microseconds, so each chain is unwound once, to learn where on the stack its
//! return addresses lie. After that, a stack of the same depth with the same words there is the same
//! chain: each return address fixes the size of a frame, and so the place of the next.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ptr;

/// A chain of calls in the host's machine code. Two may be copies of one in the source.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Path(u32);

struct Chain {
    depth: usize,
    /// Each return address, after its distance from the stack's base.
    returns: Vec<(usize, usize)>,
}

impl Chain {
    /// # Safety
    /// The `depth` bytes below `base` must be the running thread's stack.
    #[inline]
    unsafe fn is_running(&self, base: usize, depth: usize) -> bool {
        // SAFETY: no distance is over the depth.
        let is_there = |&(distance, address)| unsafe { word_at(base - distance) } == address;
        self.depth == depth && self.returns.iter().all(is_there)
    }
}

/// # Safety
/// `place` must be an aligned address in a live frame of the running thread.
#[inline]
unsafe fn word_at(place: usize) -> usize {
    // SAFETY: the caller's contract. The read is volatile as the word belongs to no Rust value.
    unsafe { ptr::with_exposed_provenance::<usize>(place).read_volatile() }
}

#[derive(Default)]
struct Known {
    chains: Vec<Chain>,
    /// By the address of the instruction's source line.
    by_site: HashMap<usize, Vec<Path>>,
    /// Threads mostly come one after another by the same path.
    last: usize,
    copies: HashSet<[Path; 2]>,
}

thread_local! {
    static KNOWN: RefCell<Known> = RefCell::default();
}

/// The running thread's path to `site`.
///
/// # Safety
/// `base` must be an address in the running thread's stack, above the kernel's frames.
#[inline(never)]
pub unsafe fn current(base: usize, site: twinops_device::host::Site) -> Path {
    let marker = 0u8;
    let depth = base - ptr::from_ref(std::hint::black_box(&marker)).addr();
    KNOWN.with_borrow_mut(|Known { chains, by_site, last, .. }| {
        // SAFETY: the stack is live from the marker to `base`.
        let is_running = |chain: &Chain| unsafe { chain.is_running(base, depth) };
        if !chains.get(*last).is_some_and(is_running) {
            let paths = by_site.entry(ptr::from_ref(site).addr()).or_default();
            let known = paths.iter().map(|path| path.0 as usize).find(|&i| is_running(&chains[i]));
            *last = known.unwrap_or_else(|| {
                paths.push(Path(chains.len() as u32));
                chains.push(Chain { depth, returns: unwind(base, depth) });
                chains.len() - 1
            });
        }
        Path(*last as u32)
    })
}

/// Whether [`note_copies`] has been told of these.
pub fn are_copies(paths: [Path; 2]) -> bool {
    KNOWN.with_borrow(|known| known.copies.contains(&paths))
}

pub fn note_copies([a, b]: [Path; 2]) {
    KNOWN.with_borrow_mut(|known| known.copies.extend([[a, b], [b, a]]));
}

#[cfg(all(unix, target_pointer_width = "64"))]
#[cold]
fn unwind(base: usize, depth: usize) -> Vec<(usize, usize)> {
    use std::ffi::{c_int, c_void};

    type Visit = unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int;
    // The unwinder that std links.
    unsafe extern "C" {
        fn _Unwind_Backtrace(visit: Visit, frames: *mut c_void) -> c_int;
        fn _Unwind_GetIP(frame: *mut c_void) -> usize;
        fn _Unwind_GetCFA(frame: *mut c_void) -> usize;
    }
    unsafe extern "C" fn visit(frame: *mut c_void, frames: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes a live frame, and the vector that it was given below.
        unsafe {
            let frames = &mut *frames.cast::<Vec<(usize, usize)>>();
            frames.push((_Unwind_GetCFA(frame), _Unwind_GetIP(frame)));
        }
        0
    }

    let mut frames = Vec::<(usize, usize)>::new();
    // SAFETY: `visit` takes this vector.
    unsafe { _Unwind_Backtrace(visit, (&raw mut frames).cast()) };
    let mut floor = (base - depth).next_multiple_of(size_of::<usize>());
    frames.retain(|(end, _)| (floor..=base).contains(end));
    let locate = |(end, address)| {
        // A frame keeps its return address at its end, or among the saved registers near that.
        let places = (std::mem::replace(&mut floor, end)..end).step_by(size_of::<usize>());
        // SAFETY: the places are aligned, and between two live frames' ends.
        let place = places.rev().find(|&place| unsafe { word_at(place) } == address)?;
        Some((base - place, address))
    };
    frames.into_iter().filter_map(locate).collect()
}

/// Without an unwinder, only depths tell paths apart.
#[cfg(not(all(unix, target_pointer_width = "64")))]
fn unwind(_base: usize, _depth: usize) -> Vec<(usize, usize)> {
    Vec::new()
}
