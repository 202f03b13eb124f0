//! A graph as a list of the calls that were captured.

use super::Simulated;
use crate::Result;
use crate::current::Current;
use crate::driver::{Arguments, Driver, Graphs};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use twinops_device::Grid;
use twinops_device::kernel::Entry;

/// As aligned as any kernel's parameter on a card.
#[derive(Clone, Copy)]
#[repr(align(256))]
pub struct Aligned {
    _bytes: MaybeUninit<[u8; 256]>,
}

#[derive(Clone)]
pub enum Step {
    Clear { address: usize, bytes: usize },
    Launch { entry: &'static Entry, grid: Grid, args: Vec<Aligned> },
}

impl Step {
    pub fn launch(entry: &'static Entry, grid: Grid, args: &Arguments) -> Self {
        let mut copy = vec![
            Aligned { _bytes: MaybeUninit::uninit() };
            args.len().div_ceil(size_of::<Aligned>())
        ];
        // SAFETY: the copy is new, and at least that long.
        unsafe { args.as_ptr().copy_to_nonoverlapping(copy.as_mut_ptr().cast(), args.len()) };
        Self::Launch { entry, grid, args: copy }
    }
}

/// By the number that stands first for a capture's stream, and then for its graph.
pub type Recordings = Mutex<BTreeMap<usize, Vec<Step>>>;

impl Simulated {
    /// Whether this thread is capturing, and so the step has been put off.
    pub(super) fn records(&self, step: impl FnOnce() -> Step) -> bool {
        let record = |Current { stream, .. }| {
            self.recordings.lock().entry(stream).or_default().push(step());
        };
        Current::of(self).map(record).is_some()
    }
}

impl Graphs for Simulated {
    fn begin_capture(&self) -> Result<usize> {
        self.admit("capturing a graph")?;
        self.note_held(1);
        let mut recordings = self.recordings.lock();
        let number = recordings.last_key_value().map_or(1, |(last, _)| last + 1);
        recordings.insert(number, Vec::new());
        Ok(number)
    }

    unsafe fn end_capture(&self, stream: usize) -> Result<usize> {
        let admitted = self.admit("capturing a graph");
        // SAFETY: the caller's contract, and no one gets the graph.
        admitted.map(|_| stream).inspect_err(|_| unsafe { self.destroy_graph(stream) })
    }

    unsafe fn replay(&self, graph: usize) -> Result<()> {
        let steps = self.recordings.lock()[&graph].clone();
        // SAFETY: each step met its contract when it was captured, and its memory is still there.
        steps.into_iter().try_for_each(|step| unsafe {
            match step {
                Step::Clear { address, bytes } => self.fill_zero(address, bytes),
                Step::Launch { entry, grid, args } => {
                    let bytes =
                        std::slice::from_raw_parts(args.as_ptr().cast(), size_of_val(&*args));
                    self.launch(entry, grid, bytes)
                }
            }
        })
    }

    unsafe fn destroy_graph(&self, graph: usize) {
        self.note_held(-1);
        self.recordings.lock().remove(&graph);
    }
}
