//! All that the GPU side asks of a card. cust and the simulator both provide it.

use crate::Limits;
use crate::Result;
use std::any::Any;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use twinops_device::Grid;
use twinops_device::kernel::Entry;

/// A GPU that the driver reports.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GpuInfo {
    /// The number to give `Device::cuda`.
    pub ordinal: usize,
    /// The card's name.
    pub name: String,
    /// Major and minor version. The kernels need 7.5 or later.
    pub compute_capability: (u32, u32),
    /// The size of its memory.
    pub memory_bytes: usize,
}

/// A queue that runs in the order of the calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Where everything goes that names no stream: the card's own, or the thread's current one.
    Work,
    /// Uploads that run beside it.
    Copies,
}

/// A mark in a stream. Until it is first recorded, it counts as passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Event(pub usize);

/// The order between the work stream and other libraries' streams on the same card.
pub trait OtherStreams {
    fn work_stream(&self) -> *mut c_void;

    /// # Safety
    /// `stream` must be a live stream of the card's context.
    unsafe fn precede(&self, stream: *mut c_void) -> Result<()>;

    fn precede_all(&self) -> Result<()>;

    fn follow_all(&self) -> Result<()>;

    /// # Safety
    /// As for `precede`.
    unsafe fn is_capturing(&self, stream: *mut c_void) -> Result<bool>;
}

/// Recording work, to be queued again in one call.
pub(crate) trait Graphs {
    /// A new stream, whose work is recorded and does not run.
    fn begin_capture(&self) -> Result<usize>;

    /// Ends the stream, also if it fails, and gives the graph.
    ///
    /// # Safety
    /// The stream must come from `begin_capture`, and not be used again.
    unsafe fn end_capture(&self, stream: usize) -> Result<usize>;

    /// # Safety
    /// The graph must be this driver's and in no other call, and all the memory that it uses be
    /// allocated.
    unsafe fn replay(&self, graph: usize) -> Result<()>;

    /// # Safety
    /// The graph must be this driver's, and not be used again.
    unsafe fn destroy_graph(&self, graph: usize);
}

/// The bytes of a kernel's argument struct, with its alignment and its padding.
pub(crate) type Arguments = [MaybeUninit<u8>];

pub(crate) fn arguments<Args>(args: &Args) -> &Arguments {
    // SAFETY: any bytes may be seen as possibly uninitialised, and nothing reads them as a cell's.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(args).cast(), size_of::<Args>()) }
}

/// One card, with its two streams.
pub(crate) trait Driver: Graphs + Any + Send + Sync {
    fn limits(&self) -> Limits;

    /// The same card and kernels, with streams of its own. Each knows the other's memory and events.
    fn sibling(&self) -> Result<Box<dyn Driver>>;

    /// `None` if no other library can use the card.
    fn other_streams(&self) -> Option<&dyn OtherStreams> {
        None
    }

    /// `None` for a real card.
    #[cfg(feature = "sim")]
    fn simulator(&self) -> Option<&parking_lot::Mutex<twinops_simulator::Simulator>> {
        None
    }

    /// The address of new memory, aligned to 256 bytes, or `None` if there is no room.
    fn allocate(&self, bytes: usize) -> Result<Option<usize>>;

    /// Frees an allocation once both streams have finished.
    ///
    /// # Safety
    /// `address` must come from `allocate`, and not be used again.
    unsafe fn free(&self, address: usize);

    /// Says that an allocation now holds `bytes` bytes of a new buffer, none of them written.
    fn reuse(&self, _address: usize, _bytes: usize) {}

    /// Zeroed 8-byte flags that kernels can set and the host can read without a copy. They last
    /// as long as the driver.
    fn allocate_flags(&self, count: usize) -> Result<usize>;

    /// Whether a flag is set. Clears it.
    ///
    /// # Safety
    /// `address` must be that of a flag. If queued work may still set it, the answer means nothing.
    unsafe fn take_flag(&self, address: usize) -> Result<bool>;

    /// Is finished with `bytes` when it returns.
    ///
    /// # Safety
    /// The target must be allocated, and not in use through a shared borrow.
    unsafe fn upload(&self, address: usize, bytes: &[u8]) -> Result<()>;

    /// Waits for queued work.
    ///
    /// # Safety
    /// The source must be allocated.
    unsafe fn download(&self, bytes: &mut [u8], address: usize) -> Result<()>;

    /// Queues a copy from another driver's memory, in the order of both work streams. Does nothing,
    /// and says so, if that is a driver of another kind.
    ///
    /// # Safety
    /// As for `upload` and `download`.
    unsafe fn copy_from(
        &self,
        to: usize,
        source: &dyn Driver,
        from: usize,
        bytes: usize,
    ) -> Result<bool>;

    /// # Safety
    /// As for `upload`.
    unsafe fn fill_zero(&self, address: usize, bytes: usize) -> Result<()>;

    /// # Safety
    /// `args` must be the kernel's argument struct, which with `grid` must meet its contract.
    unsafe fn launch(&self, entry: &'static Entry, grid: Grid, args: &Arguments) -> Result<()>;

    fn wait(&self) -> Result<()>;

    /// The address of new host memory that the card can copy from by itself, aligned for any
    /// element, or `None` if there is no room.
    fn allocate_pinned(&self, bytes: usize) -> Result<Option<usize>>;

    /// Frees it once both streams have finished.
    ///
    /// # Safety
    /// `address` must come from `allocate_pinned`, and not be used again.
    unsafe fn free_pinned(&self, address: usize);

    /// Says that the host is about to write pinned memory. The simulator refuses if a copy may still
    /// be reading it.
    fn will_write_pinned(&self, _address: usize, _bytes: usize) -> Result<()> {
        Ok(())
    }

    /// Queues a copy.
    ///
    /// # Safety
    /// Both ranges must be allocated, and nothing else may write either, or read the target, until
    /// the stream has passed the copy.
    unsafe fn upload_pinned(
        &self,
        stream: Stream,
        to: usize,
        from: usize,
        bytes: usize,
    ) -> Result<()>;

    fn create_event(&self) -> Result<Event>;

    /// # Safety
    /// The event must be this driver's, and not be used again.
    unsafe fn destroy_event(&self, event: Event);

    /// Moves the event to the present end of a stream. Earlier holds are not affected.
    ///
    /// # Safety
    /// The event must be this driver's.
    unsafe fn record(&self, stream: Stream, event: Event) -> Result<()>;

    /// Holds back what is queued in `stream` from now on, until the event has been passed.
    ///
    /// # Safety
    /// As for `record`.
    unsafe fn hold_until(&self, stream: Stream, event: Event) -> Result<()>;

    /// # Safety
    /// As for `record`.
    unsafe fn wait_for(&self, event: Event) -> Result<()>;
}
