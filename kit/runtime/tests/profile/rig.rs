//! Profiles a kernel that is given as a function.

use std::sync::Arc;
use twinops_device::kernel::LaunchShape;
use twinops_device::{Global, kernels, thread};
use twinops_runtime::Gpu;
use twinops_runtime::sim::{self, Profile, ProfileRow, SimulatorOptions};

const BYTES: usize = 16 << 10;

/// Takes zeroed memory and the thread's index.
pub type Body = unsafe fn(Global<u32>, u32);

#[derive(Clone, Copy)]
pub struct Args(Body, Global<u32>);

unsafe fn call(&Args(body, memory): &Args) {
    body(memory, thread::index_1d());
}

kernels! {
    Args, threads = 64, resident = 1;
    sample = call;
}

pub fn open(seed: u64) -> Arc<Gpu> {
    sim::open(SimulatorOptions::h100().seed(seed), None).unwrap()
}

pub fn launch(gpu: &Arc<Gpu>, blocks: u32, threads: u32, body: Body) {
    let memory = gpu.zeroed_buffer(BYTES).unwrap();
    let shape = LaunchShape { blocks, threads, shared_bytes: BYTES as u32 };
    // SAFETY: the simulator checks every access.
    unsafe { gpu.launch(&sample, shape, &Args(body, memory.global())) }.unwrap();
}

pub fn profile(gpu: &Gpu, work: impl FnOnce()) -> Profile {
    gpu.profile(work).unwrap().expect("it is simulated").1
}

/// The rows of one warp, which must not depend on the order of its lanes.
#[track_caller]
pub fn rows(body: Body) -> Vec<ProfileRow> {
    let of_seed = |seed| {
        let gpu = open(seed);
        profile(&gpu, || launch(&gpu, 1, 32, body))
    };
    let first = of_seed(0);
    (1..4).for_each(|seed| assert_eq!(of_seed(seed), first));
    first.rows().to_vec()
}

#[track_caller]
pub fn last_row(body: Body) -> ProfileRow {
    *rows(body).last().unwrap()
}
