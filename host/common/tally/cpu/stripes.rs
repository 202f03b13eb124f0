//! Sharing a table that is too large to copy. It is cut into stripes with a lock each, and a thread
//! queues its samples by stripe, so that one lock serves many additions.

use super::{Table, Weight};
use parking_lot::Mutex;

/// Enough that two threads seldom want the same one.
const STRIPES: usize = 128;
const QUEUE: usize = 256;

pub(super) struct Stripes<'a> {
    tables: Vec<Mutex<Table<'a>>>,
    /// The bits that number a cell within its stripe.
    shift: u32,
}

impl<'a> Stripes<'a> {
    pub fn of(table: &'a mut Table<'_>) -> Self {
        let size = table.len().div_ceil(STRIPES).next_power_of_two();
        Self {
            tables: table.parts(size).into_iter().map(Mutex::new).collect(),
            shift: size.ilog2(),
        }
    }

    /// Lends `work` a thread's queues, and then empties them.
    pub fn with_queues<W: Weight>(&self, work: impl FnOnce(Queues<'_, W>)) {
        let flush = |stripe: usize, queue: &mut Queue<W>| {
            self.tables[stripe].lock().add::<W>(queue.drain(..));
        };
        let mut queues: Vec<_> = self.tables.iter().map(|_| Vec::with_capacity(QUEUE)).collect();
        work(Queues { queues: &mut queues, shift: self.shift, flush: &flush });
        queues.iter_mut().enumerate().for_each(|(stripe, queue)| flush(stripe, queue));
    }
}

type Queue<W> = Vec<(usize, <W as Weight>::Sum)>;

pub(super) struct Queues<'a, W: Weight> {
    queues: &'a mut [Queue<W>],
    shift: u32,
    flush: &'a dyn Fn(usize, &mut Queue<W>),
}

impl<W: Weight> Queues<'_, W> {
    /// Queues each sum for its cell. A run of one cell takes one place, or threads would spend
    /// constant data waiting for one lock.
    #[inline]
    pub fn add(&mut self, mut sums: impl Iterator<Item = (usize, W::Sum)>) {
        let Some(first) = sums.next() else { return };
        let last = sums.fold(first, |run, (cell, more)| {
            if cell == run.0 {
                return (cell, W::add(run.1, more));
            }
            self.push(run);
            (cell, more)
        });
        self.push(last);
    }

    #[inline(always)]
    fn push(&mut self, (cell, sum): (usize, W::Sum)) {
        let stripe = cell >> self.shift;
        if let Some(queue) = self.queues.get_mut(stripe) {
            queue.push((cell - (stripe << self.shift), sum));
            if queue.len() == QUEUE {
                (self.flush)(stripe, queue);
            }
        }
    }
}
