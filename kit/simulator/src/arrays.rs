//! A block's static shared arrays. Each has a slot of the shared address space to itself, so that an
//! overrun is out of bounds and does not land in a neighbour. Slot 0 is the dynamic shared memory.

use crate::fault::{Fault, FaultKind};
use crate::region::Region;
use std::alloc::Layout;
use std::ptr;

const SLOT_BITS: u32 = 22;
const SLOTS: usize = 1 << (u32::BITS - SLOT_BITS);
/// Mid-way, so that a stray access on either side is still attributed to the array.
const START_IN_SLOT: u32 = 1 << (SLOT_BITS - 1);
/// What every CUDA card allows a kernel, less the bytes by which a panic is reported.
const MAX_BYTES: usize = (48 << 10) - 16;

/// The arrays that a launch has asked for so far.
#[derive(Default)]
pub struct Arrays(Vec<(&'static Layout, Region)>);

#[inline]
fn split(address: u64) -> (usize, i64) {
    let offset = (address % (1 << SLOT_BITS)) as i64 - i64::from(START_IN_SLOT);
    (((address >> SLOT_BITS) as usize).wrapping_sub(1), offset)
}

impl Arrays {
    /// `room` is what the dynamic shared memory leaves of the card's.
    pub fn address(&mut self, layout: &'static Layout, room: usize) -> Result<u32, Fault> {
        let known = self.0.iter().position(|(known, _)| ptr::eq(*known, layout));
        let index = known.map_or_else(|| self.add(layout, room.min(MAX_BYTES)), Ok)?;
        Ok((index as u32 + 1) << SLOT_BITS | START_IN_SLOT)
    }

    #[cold]
    fn add(&mut self, layout: &'static Layout, room: usize) -> Result<usize, Fault> {
        let layouts = self.0.iter().map(|(known, _)| *known).chain([layout]);
        let bytes: usize = layouts.map(|layout| layout.size().next_multiple_of(16)).sum();
        if bytes > room {
            let detail = format!("{bytes} bytes of static shared memory, where {room} are left");
            return Err(Fault::new(FaultKind::InvalidLaunch, detail));
        }
        let region = Region::new(layout.size()).filter(|_| self.0.len() + 2 < SLOTS);
        let no_room = || Fault::new(FaultKind::HostMemory, "no room for a shared array".into());
        self.0.push((layout, region.ok_or_else(no_room)?));
        Ok(self.0.len() - 1)
    }

    /// Makes every array unwritten, for a new block.
    pub fn reset(&mut self) {
        self.0.iter_mut().for_each(|(layout, region)| region.reset(layout.size()));
    }

    /// The array that `address` is in or near, and the offset from its start.
    #[inline]
    pub fn find_mut(&mut self, address: u64) -> Option<(&mut Region, i64)> {
        let (index, offset) = split(address);
        Some((&mut self.0.get_mut(index)?.1, offset))
    }

    /// Says where `address` is, for a fault's text.
    pub fn describe(&self, address: u64) -> Option<String> {
        let (index, offset) = split(address);
        Some(format!("offset {offset} of a {}-byte shared array", self.0.get(index)?.0.size()))
    }
}
