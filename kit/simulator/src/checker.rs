//! Checks each memory access of a launch.

use crate::arrays::Arrays;
use crate::fault::{Fault, FaultKind, Party};
use crate::memory::Memory;
use crate::order::Clock;
use crate::race::{Rival, Visitor};
use crate::region::Region;
use crate::sites::Sites;
use twinops_device::AddressSpace;
use twinops_device::host::{Access, AccessKind, Position};

/// What is wrong with an access, before it is put into words.
pub enum Violation {
    OutOfBounds,
    Misaligned,
    Unwritten { offset: usize },
    Race(Rival),
}

pub struct Checker {
    memory: Memory,
    pub clock: Clock,
    pub arrays: Arrays,
    /// The first epoch and the index of each block that has started.
    block_starts: Vec<(u32, u32)>,
    sites: Sites,
}

impl Checker {
    pub fn new(mut memory: Memory) -> Self {
        memory.global_history.clear();
        Self {
            memory,
            clock: Clock::default(),
            arrays: Arrays::default(),
            block_starts: Vec::new(),
            sites: Sites::new(),
        }
    }

    pub fn into_memory(self) -> Memory {
        self.memory
    }

    pub fn start_block(&mut self, block: u32, shared_bytes: usize) -> Result<(), Fault> {
        if shared_bytes > self.memory.shared.capacity() {
            self.memory.shared = Region::new(shared_bytes).ok_or_else(|| {
                let detail = format!("no room for {shared_bytes} bytes of shared memory");
                Fault::new(FaultKind::HostMemory, detail)
            })?;
        }
        self.memory.shared.reset(shared_bytes);
        self.memory.shared_history.clear();
        self.pass_barrier();
        self.clock.start_block();
        self.arrays.reset();
        self.block_starts.push((self.clock.epoch, block));
        Ok(())
    }

    /// Orders the block's accesses so far before those to come.
    pub fn pass_barrier(&mut self) {
        self.clock.pass_barrier();
        if let Some(recorder) = &mut self.memory.recorder {
            recorder.settle();
        }
    }

    /// Records an access by a thread of the running block, and says where its bytes are.
    #[inline]
    pub fn access(&mut self, access: &Access, thread: u32) -> Result<*mut u8, Violation> {
        let memory = &mut self.memory;
        let ((region, offset), history) = match access.space {
            AddressSpace::Shared => {
                let array = self.arrays.find_mut(access.address);
                (
                    array.unwrap_or((&mut memory.shared, access.address as i64)),
                    &mut memory.shared_history,
                )
            }
            AddressSpace::Global => (
                memory.allocations.find_mut(access.address).ok_or(Violation::OutOfBounds)?,
                &mut memory.global_history,
            ),
        };
        let range = region.range(offset, access.bytes).ok_or(Violation::OutOfBounds)?;
        // An alignment is a power of two, and a mask is cheaper than a division.
        if access.address & (access.alignment as u64 - 1) != 0 {
            return Err(Violation::Misaligned);
        }
        if access.kind != AccessKind::Write
            && let Some(offset) = region.first_unwritten(range.clone())
        {
            return Err(Violation::Unwritten { offset });
        }
        let visitor = Visitor { thread: thread as u16, site: self.sites.number(access.site) };
        history
            .record(&mut region.pages, range.clone(), access.kind, visitor, &self.clock)
            .map_err(Violation::Race)?;
        if access.kind == AccessKind::Write {
            region.mark_written(range.clone());
        }
        if access.space == AddressSpace::Global && region.footprint.add(access) {
            memory.touched.push(access.address);
        }
        if let Some(recorder) = &mut memory.recorder {
            recorder.record(access, thread);
        }
        Ok(region.bytes_mut(range).as_mut_ptr())
    }

    #[cold]
    pub fn explain(&self, violation: Violation, access: &Access, position: Position) -> Fault {
        let (kind, reason) = match violation {
            Violation::OutOfBounds => (FaultKind::OutOfBounds, String::new()),
            Violation::Misaligned => {
                (FaultKind::Misaligned, format!(", which is not aligned to {}", access.alignment))
            }
            Violation::Unwritten { offset } => {
                (FaultKind::Unwritten, format!(", and offset {offset} was never written"))
            }
            Violation::Race(rival) => {
                let (party, verb) = (self.party_of(&rival), verb(rival.kind));
                (FaultKind::Race, format!(", and {party} {verb} there with no barrier between"))
            }
        };
        let Access { address, bytes, site, .. } = *access;
        let place = match access.space {
            AddressSpace::Global => self.memory.allocations.describe(address),
            AddressSpace::Shared => self.arrays.describe(address).unwrap_or_else(|| {
                format!("offset {address} of the {}-byte shared memory", self.memory.shared.len())
            }),
        };
        let party = Party { block: position.block, thread: position.thread, site: Some(site) };
        Fault::new(kind, format!("{party} {} {bytes} bytes at {place}{reason}", verb(access.kind)))
    }

    fn party_of(&self, rival: &Rival) -> Party {
        let started = self.block_starts.partition_point(|&(epoch, _)| epoch <= rival.epoch);
        Party {
            block: self.block_starts[started - 1].1,
            thread: rival.visitor.thread.into(),
            site: Some(self.sites.site(rival.visitor.site)),
        }
    }
}

fn verb(kind: AccessKind) -> &'static str {
    match kind {
        AccessKind::Read => "reads",
        AccessKind::Write => "writes",
        AccessKind::Atomic => "atomically updates",
    }
}
