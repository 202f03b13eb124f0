//! A test's hold on a simulated driver: making its calls fail, and counting what it has given out.

use crate::{Error, Result};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;

/// For twinops' own tests. It is no part of the API.
#[doc(hidden)]
#[derive(Clone, Default)]
pub struct Probe(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    calls: usize,
    failing: Range<usize>,
    for_lack_of_memory: bool,
    held: usize,
}

impl Probe {
    /// Makes these calls fail, counted from now. With `for_lack_of_memory`, only those that need any.
    pub fn fail(&self, calls: Range<usize>, for_lack_of_memory: bool) {
        let mut state = self.0.lock();
        *state = State { calls: 0, failing: calls, for_lack_of_memory, held: state.held };
    }

    /// The calls that could have failed since the last [`fail`](Self::fail).
    pub fn calls(&self) -> usize {
        self.0.lock().calls
    }

    /// The allocations and events that have not been given back.
    pub fn held(&self) -> usize {
        self.0.lock().held
    }

    /// Counts a call, and says whether there is memory for it.
    pub(super) fn admit(&self, action: &str) -> Result<bool> {
        let mut state = self.0.lock();
        let fails = state.failing.contains(&state.calls);
        state.calls += 1;
        if fails && !state.for_lack_of_memory {
            return Err(Error::Driver {
                action: action.into(),
                reason: "a test asked for it".into(),
            });
        }
        Ok(!fails)
    }

    pub(super) fn note_held(&self, change: isize) {
        let mut state = self.0.lock();
        state.held = state.held.strict_add_signed(change);
    }
}
