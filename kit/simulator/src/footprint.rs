//! What a launch did to global memory, in few enough ranges to compare with other streams' work.

use std::ops::Range;
use twinops_device::host::{Access, AccessKind, Site};

/// The ranges kept for an allocation's reads, and for its writes. The last takes in all further
/// accesses. The others keep apart the few words that a kernel touches in a table of flags.
const RANGES: usize = 4;

/// A range of one allocation within which a launch read, or wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Touch {
    pub addresses: Range<u64>,
    /// An atomic counts as a write.
    pub writes: bool,
    /// The first access in the range.
    pub site: Site,
}

/// The running launch's reads and writes of one allocation.
#[derive(Default)]
pub struct Footprint([Vec<Touch>; 2]);

impl Footprint {
    /// Says whether this is the launch's first access to the allocation.
    #[inline]
    pub fn add(&mut self, access: &Access) -> bool {
        let writes = access.kind != AccessKind::Read;
        let addresses = access.address..access.address + access.bytes as u64;
        if let Some(last) = self.0[usize::from(writes)].get_mut(RANGES - 1) {
            last.addresses.start = last.addresses.start.min(addresses.start);
            last.addresses.end = last.addresses.end.max(addresses.end);
            return false;
        }
        let is_first = self.0.iter().all(Vec::is_empty);
        self.0[usize::from(writes)].push(Touch { addresses, writes, site: access.site });
        is_first
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Touch> {
        self.0.iter_mut().flat_map(|touches| touches.drain(..))
    }
}
