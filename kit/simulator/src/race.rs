//! Finds pairs of accesses that the [`Clock`] does not order.
//!
//! Memory is divided into pages. For each kind of access that a page has seen it has a track of
//! stamps, each standing for as many bytes as every such access so far allows. The result is exact
//! to the byte, yet a 16-byte load usually costs one stamp.

use crate::order::Clock;
use crate::pieces::pieces;
use std::ops::Range;
use twinops_device::host::AccessKind;
use twinops_device::warp::WARP_SIZE;

const PAGE_BYTES: usize = 256;

/// A thread of a block, and the number of the source line that it is at.
#[derive(Clone, Copy, Default)]
pub struct Visitor {
    pub thread: u16,
    pub site: u16,
}

/// The earlier access of a race.
pub struct Rival {
    pub kind: AccessKind,
    pub epoch: u32,
    pub visitor: Visitor,
}

/// One access. The default stands for none.
#[derive(Clone, Copy, Default)]
struct Visit {
    epoch: u32,
    visitor: Visitor,
}

impl Visit {
    #[inline]
    fn precedes(self, thread: u16, clock: &Clock) -> bool {
        clock.orders(self.visitor.thread, self.epoch, thread)
    }

    #[inline]
    fn warp(self) -> u32 {
        u32::from(self.visitor.thread) / WARP_SIZE
    }
}

/// Who made one kind of access to some bytes: two unordered threads if there were several, so that
/// one of them is not the next to come. That finds every race that a block's barriers leave. Where a
/// warp's barrier or a fence orders both, a race with a third can be missed.
#[derive(Clone, Copy, Default)]
struct Stamp([Visit; 2]);

impl Stamp {
    #[inline]
    fn unordered_with(&self, thread: u16, clock: &Clock) -> Option<Visit> {
        self.0.into_iter().find(|visit| !visit.precedes(thread, clock))
    }

    #[inline]
    fn add(&mut self, visitor: Visitor, clock: &Clock) {
        let ([first, second], visit) = (&mut self.0, Visit { epoch: clock.epoch, visitor });
        if first.precedes(visitor.thread, clock) {
            *first = visit;
        // A visit from another warp is worth more, as no warp's barrier can order both.
        } else if visit.warp() != first.warp()
            || second.warp() == first.warp()
            || second.precedes(visitor.thread, clock)
        {
            *second = visit;
        }
    }
}

/// Where a page's stamps for one kind of access are in the [`History`].
#[derive(Clone, Copy)]
struct Track {
    start: u32,
    /// A stamp stands for `1 << shift` bytes.
    shift: u8,
}

impl Track {
    /// The stamps that cover `bytes` of the page.
    #[inline]
    fn stamps(self, bytes: &Range<usize>) -> Range<usize> {
        let start = self.start as usize;
        start + (bytes.start >> self.shift)..start + ((bytes.end - 1) >> self.shift) + 1
    }
}

#[derive(Clone, Copy, Default)]
struct Page {
    /// The tracks count only while this is the [`History`]'s generation.
    generation: u64,
    /// Indexed by [`AccessKind`].
    tracks: [Option<Track>; 3],
}

/// A region's index into a [`History`]. It grows to the last page touched.
#[derive(Default)]
pub struct Pages(Vec<Page>);

impl Pages {
    #[inline]
    fn current(&mut self, index: usize, generation: u64) -> &mut Page {
        if index >= self.0.len() {
            self.0.resize(index + 1, Page::default());
        }
        let page = &mut self.0[index];
        if page.generation != generation {
            *page = Page { generation, ..Page::default() };
        }
        page
    }
}

/// The accesses of one launch to global memory, or of one block to shared memory.
#[derive(Default)]
pub struct History {
    generation: u64,
    stamps: Vec<Stamp>,
}

impl History {
    /// Forgets every access, in constant time.
    pub fn clear(&mut self) {
        self.generation += 1;
        self.stamps.clear();
    }

    /// Records an access, unless it races with an earlier one.
    #[inline]
    pub fn record(
        &mut self,
        pages: &mut Pages,
        range: Range<usize>,
        kind: AccessKind,
        visitor: Visitor,
        clock: &Clock,
    ) -> Result<(), Rival> {
        for (index, bytes) in pieces::<PAGE_BYTES>(range) {
            let tracks = &mut pages.current(index, self.generation).tracks;
            for earlier in [AccessKind::Write, AccessKind::Atomic, AccessKind::Read] {
                if (earlier != kind || kind == AccessKind::Write)
                    && let Some(track) = tracks[earlier as usize]
                {
                    for stamp in &self.stamps[track.stamps(&bytes)] {
                        if let Some(Visit { epoch, visitor }) =
                            stamp.unordered_with(visitor.thread, clock)
                        {
                            return Err(Rival { kind: earlier, epoch, visitor });
                        }
                    }
                }
            }

            let shift = (bytes.start | bytes.end).trailing_zeros() as u8;
            let track = match tracks[kind as usize] {
                Some(track) if track.shift <= shift => track,
                coarse => *tracks[kind as usize].insert(self.refine(coarse, shift)),
            };
            for stamp in &mut self.stamps[track.stamps(&bytes)] {
                stamp.add(visitor, clock);
            }
        }
        Ok(())
    }

    /// A new track with a stamp for every `1 << shift` bytes, which says what `coarse` does.
    #[cold]
    fn refine(&mut self, coarse: Option<Track>, shift: u8) -> Track {
        let (start, count) = (self.stamps.len(), PAGE_BYTES >> shift);
        self.stamps.resize(start + count, Stamp::default());
        if let Some(coarse) = coarse {
            for index in 0..count {
                let source = coarse.start as usize + (index >> (coarse.shift - shift));
                self.stamps[start + index] = self.stamps[source];
            }
        }
        Track { start: start.try_into().expect("a launch touches too much memory"), shift }
    }
}
