//! This thread's current stream, where that is not a card's own: another library's, or one that is
//! being captured into a graph.

use std::cell::Cell;
use std::ptr::NonNull;
use twinops_device::unstable::dtype::DType;

/// Another library's memory, which it hands out in the order of its stream.
pub trait Allocator {
    /// The address of a new contiguous array, aligned to 256 bytes, or `None` if there is no room.
    fn allocate(&self, dtype: DType, shape: &[usize]) -> Option<usize>;
}

#[derive(Clone, Copy)]
pub(crate) struct Current {
    /// The address of the driver whose work goes there.
    driver: usize,
    pub stream: usize,
    pub is_capturing: bool,
    /// Alive for as long as this is current.
    allocator: Option<NonNull<dyn Allocator>>,
}

thread_local! {
    static CURRENT: Cell<Option<Current>> = const { Cell::new(None) };
}

/// Puts back what was current, also on a panic.
struct Enclosing(Option<Current>);

impl Drop for Enclosing {
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

impl Current {
    #[inline]
    pub fn of<D: ?Sized>(driver: &D) -> Option<Self> {
        CURRENT.get().filter(|current| current.driver == std::ptr::from_ref(driver).addr())
    }

    pub fn during<D: ?Sized, T>(
        driver: &D,
        stream: usize,
        is_capturing: bool,
        allocator: Option<&(dyn Allocator + 'static)>,
        work: impl FnOnce() -> T,
    ) -> T {
        let (driver, allocator) = (std::ptr::from_ref(driver).addr(), allocator.map(NonNull::from));
        let _enclosing =
            Enclosing(CURRENT.replace(Some(Self { driver, stream, is_capturing, allocator })));
        work()
    }

    /// `None` if the card's own pool is to be used.
    pub fn allocate<D: ?Sized>(driver: &D, dtype: DType, shape: &[usize]) -> Option<Option<usize>> {
        let allocator = Self::of(driver)?.allocator?;
        // SAFETY: it is current, so the call of `during` that borrows it has not returned.
        Some(on_own_streams(|| unsafe { allocator.as_ref() }.allocate(dtype, shape)))
    }
}

/// Runs work that is no part of what this thread is queueing on a current stream.
pub fn on_own_streams<T>(work: impl FnOnce() -> T) -> T {
    let _enclosing = Enclosing(CURRENT.take());
    work()
}

/// Whether this thread's work on some card is being captured.
#[inline]
pub fn is_capturing() -> bool {
    CURRENT.get().is_some_and(|current| current.is_capturing)
}
