//! The card that is to be simulated.

use crate::{Error, Limits, Result};

/// The card that `Device::simulator` stands for. Plans choose their
/// kernels and launch shapes from these limits, as they do from a real card's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SimulatorOptions {
    limits: Limits,
    seed: u64,
}

impl SimulatorOptions {
    /// The limits of an H100.
    pub fn h100() -> Self {
        Self { limits: Limits::H100, seed: 0 }
    }

    /// The limits of a T4, with its 64 KB of shared memory.
    pub fn turing() -> Self {
        Self { limits: Limits::TURING, seed: 0 }
    }

    /// A card so small that a few thousand elements reach every strategy and span several launches.
    pub fn tiny() -> Self {
        let card = Self::h100().multiprocessors(4).threads_per_block(64).shared_memory(4 << 10);
        card.l2_cache(2 << 10).launch_reach(1 << 14)
    }

    /// Sets what the order of threads and blocks is drawn from.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the number of multiprocessors, from 1 to 1,024.
    #[must_use]
    pub fn multiprocessors(mut self, count: usize) -> Self {
        self.limits.multiprocessors = count;
        self
    }

    /// Sets the most threads in a block: a power of two from 32 to 1,024.
    #[must_use]
    pub fn threads_per_block(mut self, threads: usize) -> Self {
        self.limits.threads_per_block = threads;
        self
    }

    /// Sets the bytes of shared memory for a block and for a multiprocessor, from 4 KB to 1 MB.
    #[must_use]
    pub fn shared_memory(mut self, bytes: usize) -> Self {
        self.limits.shared_bytes_per_block = bytes;
        self.limits.shared_bytes_per_multiprocessor = bytes;
        self
    }

    /// Sets the bytes of L2 cache that plans assume.
    #[must_use]
    pub fn l2_cache(mut self, bytes: usize) -> Self {
        self.limits.l2_bytes = bytes;
        self
    }

    /// Sets the bytes of device memory.
    #[must_use]
    pub fn memory(mut self, bytes: usize) -> Self {
        self.limits.memory_bytes = bytes;
        self
    }

    /// Lowers the elements, and the bytes of an operand, that one launch covers. On a real card it
    /// is just under 2^31. At least 64.
    #[must_use]
    pub fn launch_reach(mut self, reach: usize) -> Self {
        self.limits.launch_reach = reach;
        self
    }

    /// The limits and the seed.
    pub(super) fn checked(self) -> Result<(Limits, u64)> {
        let Self { limits, seed } = self;
        let ranges = [
            ("multiprocessors", limits.multiprocessors, 1..=1024),
            ("threads_per_block", limits.threads_per_block, 32..=1024),
            ("shared_memory", limits.shared_bytes_per_block, 4 << 10..=1 << 20),
            ("launch_reach", limits.launch_reach, 64..=Limits::LAUNCH_REACH),
        ];
        if let Some((name, value, range)) =
            ranges.iter().find(|(_, value, range)| !range.contains(value))
        {
            return Err(Error::invalid(
                "simulator",
                format!("{name} must be in {range:?}, not {value}"),
            ));
        }
        if !limits.threads_per_block.is_power_of_two() {
            let reason = format!(
                "threads_per_block must be a power of two, not {}",
                limits.threads_per_block
            );
            return Err(Error::invalid("simulator", reason));
        }
        Ok((limits, seed))
    }
}

/// An H100.
impl Default for SimulatorOptions {
    fn default() -> Self {
        Self::h100()
    }
}
