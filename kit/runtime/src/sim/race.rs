//! Puts a race between streams into words.

use super::order::{Memory, Race, Use};
use twinops_simulator::Simulator;

pub fn describe(Race { earlier, later }: &Race, simulator: &Simulator) -> String {
    let verb = |side: &Use| if side.writes { "writes" } else { "reads" };
    let (start, end) = (later.addresses.start, later.addresses.end);
    let place = match later.memory {
        Memory::Device => simulator.describe(start),
        Memory::Pinned => format!("{start:#x} in pinned memory"),
    };
    format!(
        "stream race: {} {} {} bytes at {place}, and {} {} there with no wait between",
        later.actor,
        verb(later),
        end - start,
        earlier.actor,
        verb(earlier),
    )
}
