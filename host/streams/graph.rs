//! Capturing a sequence of ops, to queue it again at the cost of one call.

use crate::checks::{Checks, Pending, defer, defer_checks, is_deferring, settle_deferred};
use crate::{Device, Error, Result};
use std::fmt;
use std::sync::Arc;

/// A sequence of ops from [`Device::capture`].
///
/// Each replay reads and writes the very tensors that the ops were given and made. So write new
/// inputs in place, as with [`ViewMut::copy_from`](crate::ViewMut::copy_from). The memory of any of
/// the card's tensors that existed during the capture is freed only once the graph is dropped, which
/// waits for the device.
pub struct Graph {
    graph: twinops_runtime::Graph,
    checks: Vec<Arc<Pending>>,
}

impl Device {
    /// Records the ops that `ops` calls on this device from this thread, and runs none of them. The
    /// tensors that they make hold unspecified values until the first [replay](Graph::replay).
    ///
    /// ```
    /// use twinops::{BinaryOp, Device, SimulatorOptions, View, broadcast, histogram};
    ///
    /// let device = Device::simulator(SimulatorOptions::h100())?;
    /// let mut x = View::from_slice(&[0.0f32; 3], &[3])?.to_device(&device)?;
    /// let (mut graph, seen) =
    ///     device.capture(|| histogram(broadcast(BinaryOp::Multiply, &x, &x)?, 2))?;
    /// x.view_mut().copy_from(View::from_slice(&[-3.0f32, 1.0, 3.0], &[3])?)?;
    /// graph.replay()?;
    /// assert_eq!(seen.counts.to_vec::<i64>()?, [1, 2]);
    /// # Ok::<(), twinops::Error>(())
    /// ```
    ///
    /// # Errors
    /// The error of `ops`, and [`Error::InvalidArgument`] on the CPU. A call in `ops` gives
    /// [`Error::NotCapturable`] if it would wait for the device or copy from another one: a read,
    /// [`min_max`](crate::min_max), a range of the finite values, or a confusion matrix that has to
    /// infer its classes.
    pub fn capture<T>(&self, ops: impl FnOnce() -> Result<T>) -> Result<(Graph, T)> {
        let Some(gpu) = self.gpu() else {
            return Err(Error::invalid("capture", "the CPU has no graphs; call the ops each time"));
        };
        let mut checks = Checks::default();
        // Ops on other devices have run, and their checks are due.
        let checked = || ops().and_then(|made| settle_deferred().map(|()| made));
        let (graph, made) = gpu.capture(|| checks.collect(checked))?;
        Ok((Graph { graph, checks: std::mem::take(&mut checks.0.captured) }, made?))
    }
}

impl Graph {
    /// Queues the ops. Like them, it waits only if one has data to check, and not within
    /// [`defer_checks`]. An accumulator reports a bad batch at its next read, as always.
    ///
    /// # Errors
    /// The first error in the ops' data, or a failure of the driver.
    pub fn replay(&mut self) -> Result<()> {
        self.graph.replay()?;
        let queue_checks = || self.checks.iter().cloned().try_for_each(defer);
        if is_deferring() { queue_checks() } else { defer_checks(queue_checks) }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph(on {})", self.graph.gpu().name)
    }
}
