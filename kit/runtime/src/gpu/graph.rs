//! Capturing work into a graph, and keeping alive what the graph may use.
//!
//! A graph holds bare addresses, and nothing says which buffers they lie in. So whatever existed
//! during a capture is kept, when its owner drops it, until that graph is gone.

use super::Gpu;
use crate::current::{self, Current};
use crate::{Error, Result};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

/// The number of captures that had ended when something was made.
pub type Epoch = u64;

/// The epoch of a capture that has not ended: it may use anything.
const OPEN: Epoch = Epoch::MAX;

#[derive(Default)]
pub(super) struct Graphs {
    epoch: AtomicU64,
    /// The length of `live`, so that a card without graphs takes no lock.
    count: AtomicUsize,
    streams: AtomicUsize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// For each graph, the last epoch whose memory it may use.
    live: Vec<Epoch>,
    kept: Vec<(Epoch, Box<dyn Send>)>,
}

impl State {
    fn needs(&self, made: Epoch) -> bool {
        self.live.iter().any(|&last| made <= last)
    }
}

impl Graphs {
    pub fn next_stream(&self) -> usize {
        self.streams.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Changes the live graphs, and drops what none of them needs any more.
    fn update(&self, change: impl FnOnce(&mut Vec<Epoch>)) {
        let mut state = self.state.lock();
        change(&mut state.live);
        self.count.store(state.live.len(), Ordering::SeqCst);
        let kept = std::mem::take(&mut state.kept);
        let (needed, released): (Vec<_>, Vec<_>) =
            kept.into_iter().partition(|&(made, _)| state.needs(made));
        state.kept = needed;
        drop(state);
        drop(released);
    }
}

fn remove_one(live: &mut Vec<Epoch>, epoch: Epoch) {
    if let Some(index) = live.iter().position(|&other| other == epoch) {
        live.swap_remove(index);
    }
}

pub struct Graph {
    gpu: Arc<Gpu>,
    /// `None` until the capture has ended.
    handle: Option<usize>,
    epoch: Epoch,
}

/// Ends a capture whose work panics.
struct Capture<'a>(&'a Gpu, usize);

impl Drop for Capture<'_> {
    fn drop(&mut self) {
        // SAFETY: the stream is the capture's own, and nothing else gets the graph.
        unsafe {
            if let Ok(graph) = self.0.driver.end_capture(self.1) {
                self.0.driver.destroy_graph(graph);
            }
        }
    }
}

impl Gpu {
    /// Records what `work` queues from this thread, and runs none of it.
    pub fn capture<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> Result<(Graph, T)> {
        self.check_usable()?;
        if current::is_capturing() {
            return Err(Error::NotCapturable { what: "another capture" });
        }
        self.graphs.update(|live| live.push(OPEN));
        let mut graph = Graph { gpu: self.clone(), handle: None, epoch: OPEN };
        let capture @ Capture(_, stream) = Capture(self, self.driver.begin_capture()?);
        let outcome = Current::during(&*self.driver, stream, true, None, work);
        std::mem::forget(capture);
        // SAFETY: the stream is the capture's own, and no longer current.
        graph.handle = Some(unsafe { self.driver.end_capture(stream) }?);
        self.graphs.update(|live| {
            graph.epoch = self.graphs.epoch.fetch_add(1, Ordering::SeqCst);
            remove_one(live, OPEN);
            live.push(graph.epoch);
        });
        Ok((graph, outcome))
    }

    #[inline]
    pub fn epoch(&self) -> Epoch {
        self.graphs.epoch.load(Ordering::SeqCst)
    }

    /// If a graph may use what was `made` then, keeps the result of `owner` until none does, and
    /// says so. That result may ask again when it is dropped. The card must be usable.
    #[inline]
    pub fn keep_for_graphs<T: Send + 'static>(
        &self,
        made: Epoch,
        owner: impl FnOnce() -> T,
    ) -> bool {
        if self.graphs.count.load(Ordering::SeqCst) == 0 {
            return false;
        }
        let mut state = self.graphs.state.lock();
        let is_needed = state.needs(made);
        if is_needed {
            state.kept.push((made, Box::new(owner())));
        }
        is_needed
    }
}

impl Graph {
    /// Queues the captured work on the card's stream.
    pub fn replay(&mut self) -> Result<()> {
        self.gpu.check_usable()?;
        self.gpu.check_not_capturing("the replay of another graph")?;
        // SAFETY: the graph is this driver's and borrowed exclusively, and its memory is kept.
        self.handle.map_or(Ok(()), |handle| unsafe { self.gpu.driver.replay(handle) })
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.gpu
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if self.gpu.check_usable().is_err() {
            return;
        }
        current::on_own_streams(|| {
            if let Some(handle) = self.handle {
                // What was kept may go back to another stream's pool. If the wait fails the context
                // is lost, and runs nothing more.
                let _ = self.gpu.wait();
                // SAFETY: the graph is this one's own.
                unsafe { self.gpu.driver.destroy_graph(handle) };
            }
            self.gpu.graphs.update(|live| remove_one(live, self.epoch));
        });
    }
}
