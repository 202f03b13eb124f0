//! Whether a job repays starting a GPU. The rates are round figures for a server's cores and bus.

use twinops::BinaryOp;

/// Loading the driver and making a context.
const START_SECONDS: f64 = 0.4;
/// Over PCIe, from ordinary memory. The kernels themselves are too quick to matter.
const BUS_BYTES_PER_SECOND: f64 = 1e10;
const CORE_BYTES_PER_SECOND: f64 = 1e9;
/// Of codes compared with a query.
const CORE_SEARCH_BYTES_PER_SECOND: f64 = 2e10;

#[derive(Clone, Copy)]
pub struct Work {
    /// How long one CPU core would take.
    core_seconds: f64,
    /// To a GPU and back.
    moved_bytes: f64,
}

impl Work {
    /// Counting or comparing each element once.
    pub fn scan(bytes: u64) -> Self {
        Self { core_seconds: bytes as f64 / CORE_BYTES_PER_SECOND, moved_bytes: bytes as f64 }
    }

    /// Sorting that many scores.
    pub fn sort(scores: usize) -> Self {
        Self { core_seconds: scores as f64 * 30e-9, moved_bytes: 8.0 * scores as f64 }
    }

    pub fn search(code_bytes: u64, queries: usize) -> Self {
        let core_seconds = code_bytes as f64 * queries as f64 / CORE_SEARCH_BYTES_PER_SECOND;
        Self { core_seconds, moved_bytes: code_bytes as f64 }
    }

    /// A binary op with that many results.
    pub fn formula(op: BinaryOp, results: u64) -> Self {
        use BinaryOp::*;
        let nanoseconds = match op {
            LowerGamma | UpperGamma => 200.0,
            Power | PowerDerivative | Atan2 | Fmod | ReverseFmod | FloorMod | FloorDivide => 20.0,
            _ => 1.0,
        };
        Self { core_seconds: results as f64 * nanoseconds * 1e-9, moved_bytes: 0.0 }
    }

    /// The same work, with that many bytes to copy.
    pub fn moving(self, bytes: u64) -> Self {
        Self { moved_bytes: bytes as f64, ..self }
    }

    pub fn is_sooner_on_a_gpu(self, cores: usize) -> bool {
        START_SECONDS + self.moved_bytes / BUS_BYTES_PER_SECOND < self.core_seconds / cores as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_must_repay_its_start_and_its_copies() {
        assert!(!Work::scan(100 << 20).is_sooner_on_a_gpu(1));
        assert!(Work::scan(10 << 30).is_sooner_on_a_gpu(2));
        // Many cores read memory faster than the bus carries it.
        assert!(!Work::scan(1 << 40).is_sooner_on_a_gpu(16));

        assert!(!Work::search(512 << 20, 1).is_sooner_on_a_gpu(16));
        assert!(Work::search(512 << 20, 4096).is_sooner_on_a_gpu(16));

        let on_gpu = |op| Work::formula(op, 1 << 28).moving(3 << 30).is_sooner_on_a_gpu(16);
        assert_eq!([BinaryOp::Add, BinaryOp::LowerGamma].map(on_gpu), [false, true]);
    }
}
