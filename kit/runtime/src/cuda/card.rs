//! The driver interface on a real card.

mod context;
mod graphs;
mod other_streams;
mod peers;

use super::modules::Modules;
use super::{During, attribute};
use crate::current::Current;
use crate::driver::{Arguments, Driver, Event, OtherStreams, Stream};
use crate::{GpuInfo, Limits, Result};
use context::{Bound, Relaxed};
use cust::context::Context;
use cust::device::Device;
use cust::device::DeviceAttribute::*;
use cust::memory::{DevicePointer, cuda_free, cuda_malloc};
use cust::sys::{self, CUstream_flags};
use parking_lot::Mutex;
use std::any::Any;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use twinops_device::Grid;
use twinops_device::kernel::Entry;

pub struct Card {
    device: Device,
    limits: Limits,
    /// Shared with its siblings, and `None` only while the card is dropped.
    modules: Option<Arc<Modules>>,
    /// A `CUstream`.
    stream: usize,
    /// Whether that is not another library's.
    owns_stream: bool,
    /// A `CUstream`, made on first use.
    copy_stream: Mutex<Option<usize>>,
    flag_pages: Mutex<Vec<usize>>,
    /// The card's primary context, which other libraries share.
    context: Context,
}

impl Card {
    pub fn open(
        device: Device,
        info: &GpuInfo,
        foreign_stream: Option<*mut c_void>,
    ) -> Result<Self> {
        let limits = Limits {
            compute_capability: info.compute_capability,
            multiprocessors: attribute(device, MultiprocessorCount)?,
            threads_per_block: attribute(device, MaxThreadsPerBlock)?,
            threads_per_multiprocessor: attribute(device, MaxThreadsPerMultiprocessor)?,
            shared_bytes_per_block: opt_in_shared_bytes(device)?,
            shared_bytes_per_multiprocessor: attribute(device, MaxSharedMemoryPerMultiprocessor)?,
            l2_bytes: attribute(device, L2CacheSize)?,
            memory_bytes: info.memory_bytes,
            launch_reach: Limits::LAUNCH_REACH,
        };
        let modules = Modules::new(format!("cuda:{}", info.ordinal), limits.shared_bytes_per_block);
        let stream = || match foreign_stream {
            Some(stream) => Ok(stream.expose_provenance()),
            // Programs may count on its order with the legacy default stream.
            None => create_stream(CUstream_flags::CU_STREAM_DEFAULT),
        };
        Self::new(device, limits, Arc::new(modules), stream, foreign_stream.is_none())
    }

    fn new(
        device: Device,
        limits: Limits,
        modules: Arc<Modules>,
        stream: impl FnOnce() -> Result<usize>,
        owns_stream: bool,
    ) -> Result<Self> {
        let (_bound, _relaxed) = (Bound::remember()?, Relaxed::new());
        let context = Context::new(device).during("creating a context")?;
        // cust binds the context too, but does not look at how that went.
        let _in_context = Bound::to(&context)?;
        let (stream, modules) = (stream()?, Some(modules));
        let (copy_stream, flag_pages) = Default::default();
        Ok(Self { device, limits, modules, stream, owns_stream, copy_stream, flag_pages, context })
    }

    /// For a call that only queues work.
    #[inline]
    fn bind(&self) -> Result<Bound> {
        Bound::to(&self.context)
    }

    /// For a call that may wait for the card.
    #[inline]
    fn bind_to_wait(&self) -> Result<(Relaxed, Bound)> {
        self.bind().map(|bound| (Relaxed::new(), bound))
    }

    #[inline]
    fn stream(&self) -> sys::CUstream {
        handle(Current::of(self).map_or(self.stream, |current| current.stream))
    }

    fn modules(&self) -> &Arc<Modules> {
        self.modules.as_ref().expect("the card is not being dropped")
    }

    /// The context must be bound.
    fn raw_stream(&self, stream: Stream) -> Result<sys::CUstream> {
        if stream == Stream::Work {
            return Ok(self.stream());
        }
        let mut copy_stream = self.copy_stream.lock();
        let create = || create_stream(CUstream_flags::CU_STREAM_NON_BLOCKING);
        let stream = copy_stream.map_or_else(create, Ok)?;
        Ok(handle(*copy_stream.insert(stream)))
    }

    /// Waits for both streams, ahead of a free. It fails only if the context is lost, which then runs
    /// nothing more.
    fn drain(&self) -> Result<(Relaxed, Bound)> {
        let bound = self.bind_to_wait()?;
        let copy_stream = *self.copy_stream.lock();
        for stream in copy_stream.into_iter().chain([self.stream]) {
            // SAFETY: both streams outlive the card.
            unsafe { sys::cuStreamSynchronize(handle(stream)) };
        }
        Ok(bound)
    }
}

fn handle<T>(address: usize) -> *mut T {
    std::ptr::with_exposed_provenance_mut(address)
}

/// In the bound context. cust would drop the flag that lets a stream run beside the default one.
fn create_stream(flags: CUstream_flags) -> Result<usize> {
    let mut stream = null_mut();
    // SAFETY: the pointer is to a local.
    unsafe { sys::cuStreamCreateWithPriority(&mut stream, flags as u32, 0) }
        .during("creating a stream")?;
    Ok(stream.expose_provenance())
}

/// cust's own list of attributes ends before this one.
fn opt_in_shared_bytes(device: Device) -> Result<usize> {
    let name = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
    let mut bytes = 0;
    // SAFETY: the pointer is to a local.
    unsafe { sys::cuDeviceGetAttribute(&mut bytes, name, device.as_raw()) }
        .during("reading a card's limits")?;
    Ok(bytes as usize)
}

impl Driver for Card {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn sibling(&self) -> Result<Box<dyn Driver>> {
        let stream = || create_stream(CUstream_flags::CU_STREAM_NON_BLOCKING);
        Ok(Box::new(Self::new(self.device, self.limits, self.modules().clone(), stream, true)?))
    }

    fn other_streams(&self) -> Option<&dyn OtherStreams> {
        Some(self)
    }

    fn allocate(&self, bytes: usize) -> Result<Option<usize>> {
        let _bound = self.bind_to_wait()?;
        // SAFETY: the memory is only ever treated as bytes.
        let memory = unsafe { cuda_malloc::<u8>(bytes) }.if_room("allocating device memory")?;
        Ok(memory.map(|memory| memory.as_raw() as usize))
    }

    unsafe fn free(&self, address: usize) {
        let _bound = self.drain();
        // SAFETY: the caller's contract, and no work is queued.
        let _ = unsafe { cuda_free(DevicePointer::<u8>::from_raw(address as u64)) };
    }

    fn allocate_flags(&self, count: usize) -> Result<usize> {
        let _bound = self.bind_to_wait()?;
        let mut page = null_mut();
        // SAFETY: the pointer is to a local, and the new page has `count` words. With unified
        // addressing, which every supported card has, its address is the same on the device.
        unsafe {
            sys::cuMemHostAlloc(&mut page, 8 * count, sys::CU_MEMHOSTALLOC_DEVICEMAP)
                .during("allocating pinned memory")?;
            page.cast::<u64>().write_bytes(0, count);
        }
        self.flag_pages.lock().push(page.expose_provenance());
        Ok(page.addr())
    }

    unsafe fn take_flag(&self, address: usize) -> Result<bool> {
        let flag = std::ptr::with_exposed_provenance_mut::<u64>(address);
        // SAFETY: the caller's contract. A graph that is still running may write the word.
        let flag = unsafe { AtomicU64::from_ptr(flag) };
        Ok(flag.load(Ordering::Relaxed) != 0 && flag.swap(0, Ordering::Relaxed) != 0)
    }

    unsafe fn upload(&self, address: usize, bytes: &[u8]) -> Result<()> {
        let _bound = self.bind_to_wait()?;
        // SAFETY: the caller's contract. The slice may be pinned memory, which the copy would go on
        // reading, hence the wait.
        unsafe {
            sys::cuMemcpyHtoDAsync_v2(
                address as u64,
                bytes.as_ptr().cast(),
                bytes.len(),
                self.stream(),
            )
        }
        .during("copying to the device")?;
        self.wait()
    }

    unsafe fn download(&self, bytes: &mut [u8], address: usize) -> Result<()> {
        let _bound = self.bind_to_wait()?;
        // SAFETY: the caller's contract, and the slice stays borrowed until the wait is over.
        unsafe {
            sys::cuMemcpyDtoHAsync_v2(
                bytes.as_mut_ptr().cast(),
                address as u64,
                bytes.len(),
                self.stream(),
            )
        }
        .during("copying from the device")?;
        self.wait()
    }

    unsafe fn copy_from(
        &self,
        to: usize,
        source: &dyn Driver,
        from: usize,
        bytes: usize,
    ) -> Result<bool> {
        let Some(source) = (source as &dyn Any).downcast_ref() else { return Ok(false) };
        // SAFETY: the caller's contract.
        unsafe { self.copy_from_peer(to, source, from, bytes) }.map(|()| true)
    }

    unsafe fn fill_zero(&self, address: usize, bytes: usize) -> Result<()> {
        let _bound = self.bind()?;
        // SAFETY: the caller's contract.
        unsafe { sys::cuMemsetD8Async(address as u64, 0, bytes, self.stream()) }
            .during("clearing device memory")
    }

    unsafe fn launch(&self, entry: &'static Entry, grid: Grid, args: &Arguments) -> Result<()> {
        let _bound = self.bind()?;
        let function = match self.modules().loaded(entry) {
            Some(function) => function,
            None => self.bind_to_wait().and_then(|_bound| self.modules().load(entry))?,
        };
        let Grid { blocks, threads, shared_bytes, .. } = grid;
        let mut parameters = [args.as_ptr().cast_mut().cast::<c_void>()];
        // SAFETY: the caller's contract. The driver copies the one parameter before it returns.
        unsafe {
            let (stream, parameters) = (self.stream(), parameters.as_mut_ptr());
            sys::cuLaunchKernel(
                function,
                blocks[0],
                blocks[1],
                blocks[2],
                threads[0],
                threads[1],
                threads[2],
                shared_bytes,
                stream,
                parameters,
                null_mut(),
            )
        }
        .if_room("launching a kernel")?
        .ok_or_else(|| self.modules().no_room(shared_bytes as usize))
    }

    fn wait(&self) -> Result<()> {
        let _bound = self.bind_to_wait()?;
        // SAFETY: the stream outlives the card.
        unsafe { sys::cuStreamSynchronize(self.stream()) }.during("waiting for the device")
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Option<usize>> {
        let _bound = self.bind_to_wait()?;
        let mut memory = null_mut();
        // SAFETY: the pointer is to a local.
        let status = unsafe { sys::cuMemHostAlloc(&mut memory, bytes, 0) };
        Ok(status.if_room("allocating pinned memory")?.map(|()| memory.expose_provenance()))
    }

    unsafe fn free_pinned(&self, address: usize) {
        let _bound = self.drain();
        // SAFETY: the caller's contract, and no copy is queued.
        unsafe { sys::cuMemFreeHost(handle(address)) };
    }

    unsafe fn upload_pinned(
        &self,
        stream: Stream,
        to: usize,
        from: usize,
        bytes: usize,
    ) -> Result<()> {
        let _bound = self.bind()?;
        // SAFETY: the caller's contract.
        unsafe {
            sys::cuMemcpyHtoDAsync_v2(to as u64, handle(from), bytes, self.raw_stream(stream)?)
        }
        .during("copying to the device")
    }

    fn create_event(&self) -> Result<Event> {
        let _bound = self.bind()?;
        let (mut event, flags) = (null_mut(), sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32);
        // SAFETY: the pointer is to a local.
        unsafe { sys::cuEventCreate(&mut event, flags) }.during("creating an event")?;
        Ok(Event(event.expose_provenance()))
    }

    unsafe fn destroy_event(&self, event: Event) {
        let _bound = self.bind();
        // SAFETY: the caller's contract. The driver keeps an event until it has been passed.
        unsafe { sys::cuEventDestroy_v2(handle(event.0)) };
    }

    unsafe fn record(&self, stream: Stream, event: Event) -> Result<()> {
        let _bound = self.bind()?;
        // SAFETY: the caller's contract, so the event and the stream are of one context.
        unsafe { sys::cuEventRecord(handle(event.0), self.raw_stream(stream)?) }
            .during("recording an event")
    }

    unsafe fn hold_until(&self, stream: Stream, event: Event) -> Result<()> {
        let _bound = self.bind()?;
        // SAFETY: the caller's contract.
        unsafe { sys::cuStreamWaitEvent(self.raw_stream(stream)?, handle(event.0), 0) }
            .during("ordering a copy")
    }

    unsafe fn wait_for(&self, event: Event) -> Result<()> {
        let _bound = self.bind_to_wait()?;
        // SAFETY: the caller's contract.
        unsafe { sys::cuEventSynchronize(handle(event.0)) }.during("waiting for a copy")
    }
}

impl Drop for Card {
    fn drop(&mut self) {
        let _bound = self.drain();
        // The last of the siblings unloads the kernels, which needs the context.
        self.modules = None;
        let own_stream = self.owns_stream.then_some(self.stream);
        for stream in own_stream.into_iter().chain(self.copy_stream.get_mut().take()) {
            // SAFETY: the stream is the card's own, and idle.
            unsafe { sys::cuStreamDestroy_v2(handle(stream)) };
        }
        for page in self.flag_pages.get_mut().drain(..) {
            // SAFETY: the page came from `allocate_flags`, and no work is queued.
            unsafe { sys::cuMemFreeHost(handle(page)) };
        }
    }
}
