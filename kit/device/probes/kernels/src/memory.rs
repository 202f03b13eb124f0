//! Shared memory, static and dynamic, of odd sizes and through raw pointers.

use crate::Args;
use twinops_device::shared::dynamic_shared_mem;
use twinops_device::{Shared, kernels, shared, shared_array, thread};

/// Each of 40 threads reads what the one opposite wrote.
unsafe fn mirror(args: &Args) {
    let (index, opposite) = (thread::thread_idx_x(), 39 - thread::thread_idx_x());
    let (bytes, triples, odd) = (shared![u8; 40], shared![[u32; 3]; 40], shared![[u8; 3]; 40]);
    let wide = Shared::<[u64; 4]>::base();
    let value = thread::index();
    bytes.add(index).store(value as u8);
    triples.add(index).store([1, 2, value + 100]);
    odd.add(index).store([1, 2, value as u8 + 1]);
    wide.add(index).store([1, 2, 3, u64::from(value) << 32]);
    thread::sync_threads();
    args.write([
        bytes.add(opposite).load().into(),
        triples.add(opposite).load().iter().sum::<u32>().into(),
        odd.add(opposite).load().iter().sum::<u8>().into(),
        wide.add(opposite).load().iter().sum(),
    ]);
}

unsafe fn mirror_by_pointers(args: &Args) {
    let (index, value) = (thread::thread_idx_x() as usize, u64::from(thread::index()));
    let (fixed, dynamic) = (shared_array![u64; 40], dynamic_shared_mem::<u64>());
    fixed.add(index).write(value);
    dynamic.add(index).write(value + 100);
    thread::sync_threads();
    args.write([fixed.add(39 - index).read(), dynamic.add(39 - index).read()]);
}

/// Only for a card: on the host this is an ordinary static.
unsafe fn mirror_by_static(args: &Args) {
    #[used]
    static mut TWINOPS_SHARED_TILE: [u64; 40] = [0; 40];
    use TWINOPS_SHARED_TILE as TILE;

    let index = (thread::thread_idx_x() as usize).min(39);
    TILE[index] = thread::index().into();
    thread::sync_threads();
    // A pointer to either memory, as the input decides.
    let word = args.words.address() as *const u64;
    let either = if *word == 0 { &raw const TILE[index] } else { word };
    args.write([TILE[39 - index], TILE[3], *either]);
}

kernels! {
    Args, threads = 256, resident = 1;
    shared_arrays = mirror;
    shared_pointers = mirror_by_pointers;
    shared_static = mirror_by_static;
}
