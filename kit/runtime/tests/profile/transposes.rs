//! The profile tells a naive, a tiled and a padded transpose apart.

use crate::rig::{open, profile};
use crate::transpose_kernels::{Args, SHARED_BYTES, THREADS, TILE, naive, padded, tiled};
use twinops_device::kernel::{Kernel, LaunchShape};
use twinops_runtime::sim::Profile;

const SIDE: u32 = 64;
/// Of each line.
const REQUESTS: u64 = (SIDE * SIDE / 32) as u64;

/// Also checks the result.
fn profile_of(kernel: &'static Kernel<Args>) -> Profile {
    let gpu = open(0);
    let mut values: Vec<f32> = (0..SIDE * SIDE).map(|index| index as f32).collect();
    let [input, output] = [(); 2].map(|()| gpu.buffer(size_of_val(&*values)).unwrap());
    let args = Args { input: input.global(), output: output.global(), side: SIDE };
    let blocks = (SIDE / TILE).pow(2);
    let shape = LaunchShape { blocks, threads: THREADS, shared_bytes: SHARED_BYTES };
    // SAFETY: each buffer holds a matrix, and the launch has a block for each tile.
    let profile = profile(&gpu, || unsafe {
        gpu.upload(input.address(), bytemuck::cast_slice(&values)).unwrap();
        gpu.launch(kernel, shape, &args).unwrap();
        gpu.download(bytemuck::cast_slice_mut(&mut values), output.address()).unwrap();
    });
    assert!((0..).zip(values).all(|(i, value)| value == (i % SIDE * SIDE + i / SIDE) as f32));
    println!("{profile}");
    profile
}

#[test]
fn each_line_has_its_sectors_and_conflicts() {
    let cases: [(_, &[[u64; 2]]); 3] = [
        (&naive, &[[4, 0], [32, 0]]),
        (&tiled, &[[4, 0], [0, 0], [0, 31], [4, 0]]),
        (&padded, &[[4, 0], [0, 0], [0, 0], [4, 0]]),
    ];
    for (kernel, per_request) in cases {
        let profile = profile_of(kernel);
        assert_eq!(profile.rows().len(), per_request.len());
        for (row, expected) in profile.rows().iter().zip(per_request) {
            assert_eq!((row.global_requests + row.shared_requests, row.idle_lanes), (REQUESTS, 0));
            assert_eq!([row.sectors, row.bank_conflicts], expected.map(|each| each * REQUESTS));
        }
    }
}

/// Sectors come first, as one goes to the L2 cache and a conflict stays in the multiprocessor.
#[test]
fn sectors_and_then_conflicts_rank_them() {
    let [naive_cost, tiled_cost, padded_cost] = [&naive, &tiled, &padded].map(|kernel| {
        let profile = profile_of(kernel);
        let rows = profile.rows().iter();
        rows.fold((0, 0), |sum, row| (sum.0 + row.sectors, sum.1 + row.bank_conflicts))
    });
    assert!(naive_cost > tiled_cost && tiled_cost > padded_cost);
}
