use crate::rig::{is_simulated, line, run};
use std::sync::Arc;
use twinops_device::Grid;
use twinops_probe_kernels::memory as probes;
use twinops_runtime::Gpu;

fn grid() -> Grid {
    line(3, 40).shared_bytes(40 * 32)
}

fn opposite(thread: u64) -> u64 {
    thread / 40 * 40 + 39 - thread % 40
}

pub fn arrays(gpu: &Arc<Gpu>) {
    run(gpu, &probes::shared_arrays, grid(), &[0]).unwrap().assert_rows(|i| {
        let other = opposite(i);
        [other, other + 103, other + 4, (other << 32) + 6]
    });
}

pub fn raw(gpu: &Arc<Gpu>) {
    let outcome = run(gpu, &probes::shared_pointers, grid(), &[0]);
    if is_simulated(gpu) {
        let error = outcome.err().unwrap().to_string();
        return assert!(error.contains("cannot check a raw pointer"), "{error}");
    }
    outcome.unwrap().assert_rows(|i| [opposite(i), opposite(i) + 100]);
    for word in [0, 777] {
        let outcome = run(gpu, &probes::shared_static, grid(), &[word]).unwrap();
        outcome.assert_rows(|i| [opposite(i), i / 40 * 40 + 3, if word == 0 { i } else { word }]);
    }
}
