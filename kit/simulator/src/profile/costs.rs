//! What one request costs.

use super::ProfileRow;
use twinops_device::AddressSpace;
use twinops_device::host::{Access, AccessKind};
use twinops_device::warp::WARP_SIZE;

const SECTOR_BYTES: u64 = 32;
const BANKS: u64 = 32;
const BANK_BYTES: u64 = 4;
/// The most that one instruction moves for a lane.
const WIDEST: usize = 16;

/// Adds to `row` the cost of `access` at these addresses, which come with their lanes, in order.
pub fn charge(row: &mut ProfileRow, access: &Access, lanes: &[(u32, u64)]) {
    // A value that no one instruction can move goes in pieces. Unaligned words are loaded as words.
    let least = if access.bytes.is_multiple_of(4) { 4 } else { 1 };
    let width = access.alignment.clamp(least, WIDEST);
    for offset in (0..access.bytes as u64).step_by(width) {
        let piece = Piece { offset, width: width as u64 };
        match access.space {
            AddressSpace::Global => {
                row.global_requests += 1;
                row.sectors += piece.units(lanes, SECTOR_BYTES).len() as u64;
            }
            AddressSpace::Shared => {
                row.shared_requests += 1;
                row.bank_conflicts += piece.bank_conflicts(lanes);
            }
        }
        row.idle_lanes += u64::from(WARP_SIZE) - lanes.len() as u64;
    }
    if access.kind == AccessKind::Atomic {
        let addresses = distinct(lanes.iter().map(|&(_, address)| address));
        row.atomic_collisions += (lanes.len() - addresses.len()) as u64;
    }
}

/// The part of each lane's value that one instruction moves.
struct Piece {
    offset: u64,
    width: u64,
}

impl Piece {
    /// The numbers of the aligned runs of `size` bytes that the lanes touch.
    fn units(&self, lanes: &[(u32, u64)], size: u64) -> Vec<u64> {
        let starts = lanes.iter().map(|&(_, address)| address + self.offset);
        distinct(starts.flat_map(|start| start / size..(start + self.width).div_ceil(size)))
    }

    /// The banks give 128 bytes in a pass, so 8-byte accesses are served a half-warp at a time, and
    /// 16-byte ones a quarter. Lanes that want the same word get it in the same pass.
    fn bank_conflicts(&self, lanes: &[(u32, u64)]) -> u64 {
        let phase_lanes = (BANKS * BANK_BYTES / self.width) as u32;
        let extra_passes = |phase: &[(u32, u64)]| {
            let mut words = [0; BANKS as usize];
            for word in self.units(phase, BANK_BYTES) {
                words[(word % BANKS) as usize] += 1;
            }
            words.into_iter().fold(1, u64::max) - 1
        };
        lanes.chunk_by(|a, b| a.0 / phase_lanes == b.0 / phase_lanes).map(extra_passes).sum()
    }
}

fn distinct(values: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.dedup();
    values
}
