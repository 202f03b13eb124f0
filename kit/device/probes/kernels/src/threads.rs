//! Places in the grid, counting barriers, fences and printing.

use crate::Args;
use twinops_device::prelude::*;
use twinops_device::thread::Dim3;
use twinops_device::{kernels, warp};

fn digits(Dim3 { x, y, z }: Dim3) -> u64 {
    (x + 100 * y + 10_000 * z).into()
}

unsafe fn write_places(args: &Args) {
    let flat = thread::index_2d();
    args.write([
        digits(thread::thread_idx()),
        digits(thread::block_idx()),
        digits(thread::block_dim()),
        digits(thread::grid_dim()),
        digits(thread::index_3d()),
        digits(Dim3 { x: flat.x, y: flat.y, z: 0 }),
        thread::first().into(),
        warp::lane_id().into(),
        (warp::activemask() >> warp::lane_id() & 1).into(),
    ]);
}

unsafe fn count_at_barriers(args: &Args) {
    let index = thread::index();
    let results = [
        thread::sync_threads_count(index % 3),
        thread::sync_threads_and(index + 2),
        thread::sync_threads_and(index),
        thread::sync_threads_or(index / 69 * 4),
        thread::sync_threads_or(0),
    ];
    args.write(results.map(u64::from));
}

/// Thread `i` writes `i` to word `i + 2`, and the last block to finish sums them into word 1.
unsafe fn sum_in_last_block(args: &Args) {
    args.words.add(2 + thread::index()).store(thread::index().into());
    thread::sync_threads();
    let mut is_last = false;
    if thread::thread_idx_x() == 0 {
        thread::system_fence();
        thread::nanosleep(100);
        is_last = args.words.fetch_add(1) + 1 == u64::from(thread::grid_dim_x());
        thread::device_fence();
    }
    if thread::sync_threads_or(is_last.into()) != 0 {
        for index in thread::block_stride(thread::num_threads_1d()) {
            args.words.add(1u32).atomic_add(args.words.add(2 + index).load());
        }
    }
}

unsafe fn print_words(args: &Args) {
    let word = args.words.add(thread::index()).load();
    println!("thread {} has {word:#x}, 100% of {:.2}", thread::index(), word as f32);
}

kernels! {
    Args, threads = 256, resident = 1;
    places = write_places;
    counting_barriers = count_at_barriers;
    fences = sum_in_last_block;
    printing = print_words;
}
