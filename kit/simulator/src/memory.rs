//! The card's address space, and the host's copies to and from it.

use crate::fault::{Fault, FaultKind};
use crate::footprint::Touch;
use crate::profile::Recorder;
use crate::race::History;
use crate::region::Region;
use std::ops::Range;

/// Each allocation has a slot of the address space to itself, so an address names it by its high
/// bits. Slot 0 stays empty, for null.
const SLOT_BITS: u32 = 40;
const SLOTS: u64 = 1 << (u64::BITS - SLOT_BITS);
const MAX_ALLOCATION: u64 = 1 << (SLOT_BITS - 2);
/// Where in its slot an allocation starts: mid-way, so that a stray access on either side is still
/// attributed to it, and no better aligned than a driver promises.
const START_IN_SLOT: u64 = (1 << (SLOT_BITS - 1)) + 256;

#[derive(Default)]
pub struct Memory {
    pub allocations: Allocations,
    pub global_history: History,
    pub shared: Region,
    pub shared_history: History,
    /// An address in each allocation that the running launch has accessed.
    pub touched: Vec<u64>,
    /// `Some` during a launch that is profiled.
    pub recorder: Option<Recorder>,
    allocated_bytes: usize,
}

/// Every allocation made so far, from slot 1 on, or `None` once it is freed.
#[derive(Default)]
pub struct Allocations(Vec<Option<Box<Region>>>);

/// The index in [`Allocations`] that `address` falls to, and its offset from that one's start.
#[inline]
fn split(address: u64) -> (usize, i64) {
    let in_slot = address % (1 << SLOT_BITS);
    (((address >> SLOT_BITS) as usize).wrapping_sub(1), in_slot as i64 - START_IN_SLOT as i64)
}

impl Allocations {
    fn find(&self, address: u64) -> Option<(&Region, i64)> {
        let (index, offset) = split(address);
        Some((self.0.get(index)?.as_deref()?, offset))
    }

    /// The live allocation that `address` is in or near, and the offset from its start.
    #[inline]
    pub fn find_mut(&mut self, address: u64) -> Option<(&mut Region, i64)> {
        let (index, offset) = split(address);
        Some((self.0.get_mut(index)?.as_deref_mut()?, offset))
    }

    fn starting_at(&mut self, address: u64) -> &mut Region {
        match self.find_mut(address) {
            Some((region, 0)) => region,
            _ => panic!("{address:#x} is not the start of a live allocation"),
        }
    }

    /// Says where `address` is, for a fault's text.
    pub fn describe(&self, address: u64) -> String {
        let (index, offset) = split(address);
        match self.0.get(index) {
            Some(Some(region)) => {
                let (len, start) = (region.len(), address.wrapping_add_signed(-offset));
                format!("offset {offset} of the {len}-byte allocation at {start:#x}")
            }
            Some(None) => format!("offset {offset} of a freed allocation ({address:#x})"),
            None => format!("{address:#x}, which is in no allocation"),
        }
    }
}

impl Memory {
    pub fn allocate(&mut self, bytes: usize) -> Option<u64> {
        let slot = self.allocations.0.len() as u64 + 1;
        if slot == SLOTS || bytes as u64 > MAX_ALLOCATION {
            return None;
        }
        self.allocations.0.push(Some(Box::new(Region::new(bytes)?)));
        self.allocated_bytes += bytes;
        Some((slot << SLOT_BITS) + START_IN_SLOT)
    }

    pub fn reuse(&mut self, address: u64, bytes: usize) {
        self.allocations.starting_at(address).reset(bytes);
    }

    pub fn free(&mut self, address: u64) {
        self.allocated_bytes -= self.allocations.starting_at(address).capacity();
        self.allocations.0[split(address).0] = None;
    }

    pub fn allocated_bytes(&self) -> usize {
        self.allocated_bytes
    }

    /// What the launch that has just ended did to the allocations.
    pub fn take_footprint(&mut self) -> Vec<Touch> {
        let mut touches = Vec::new();
        for address in self.touched.drain(..) {
            let (region, _) = self.allocations.find_mut(address).expect("a launch frees nothing");
            touches.extend(region.footprint.drain());
        }
        touches
    }

    /// The bytes for the host to fill, which count as written from now on.
    pub fn host_write(&mut self, address: u64, bytes: usize) -> Result<&mut [u8], Fault> {
        if bytes == 0 {
            return Ok(&mut []);
        }
        let (_, range) = self.host_range("writes", address, bytes)?;
        let (region, _) = self.allocations.find_mut(address).expect("the range is in bounds");
        region.mark_written(range.clone());
        Ok(region.bytes_mut(range))
    }

    pub fn host_read(&self, address: u64, bytes: usize) -> Result<&[u8], Fault> {
        if bytes == 0 {
            return Ok(&[]);
        }
        let (region, range) = self.host_range("reads", address, bytes)?;
        if let Some(offset) = region.first_unwritten(range.clone()) {
            let copy = self.describe_copy("reads", address, bytes);
            let detail = format!("{copy}, and offset {offset} was never written");
            return Err(Fault::new(FaultKind::Unwritten, detail));
        }
        Ok(region.bytes(range))
    }

    fn host_range(
        &self,
        verb: &str,
        address: u64,
        bytes: usize,
    ) -> Result<(&Region, Range<usize>), Fault> {
        let found = self.allocations.find(address);
        found.and_then(|(region, offset)| Some((region, region.range(offset, bytes)?))).ok_or_else(
            || Fault::new(FaultKind::OutOfBounds, self.describe_copy(verb, address, bytes)),
        )
    }

    fn describe_copy(&self, verb: &str, address: u64, bytes: usize) -> String {
        format!("the host {verb} {bytes} bytes at {}", self.allocations.describe(address))
    }
}
