//! Masked exchanges, scans and reductions.

use crate::Args;
use twinops_device::warp::{self, *};
use twinops_device::{block, kernels, shared, thread};

const ALL: u32 = u32::MAX;

fn flagged((value, in_range): (u32, bool)) -> u64 {
    u64::from(value) + if in_range { 1000 } else { 0 }
}

unsafe fn exchange(args: &Args) {
    let (index, lane) = (thread::index(), lane_id());
    let parity = if lane % 2 == 0 { 0x5555_5555 } else { 0xaaaa_aaaa };
    let (bytes, _) = warp_shuffle_xor(ALL, [index as u8, 1, 2, 3, !index as u8], 1, 32);
    let slots = shared![u32; 64];
    slots.add(index).store(index);
    sync_warp(parity);
    args.write([
        flagged(warp_shuffle_idx(ALL, index, 11, 8)),
        flagged(warp_shuffle_up(ALL, index, 3, 16)),
        flagged(warp_shuffle_down(ALL, index, 3, 16)),
        flagged(warp_shuffle_xor(ALL, index, 8, 8)),
        flagged(warp_shuffle_xor(parity, index, 2, 32)),
        warp_shuffle_idx(ALL, u64::from(index) << 40 | 7, 31, 32).0,
        u64::from(bytes[0]) + u64::from(bytes[4]) * 1000,
        warp_vote_ballot(parity, lane < 8).into(),
        warp_vote_all(parity, lane != 4).into(),
        warp_vote_any(parity, lane == 4).into(),
        warp_match_any(ALL, u64::from(lane / 8) << 32 | u64::from(lane % 2)).into(),
        warp_match_all(parity, lane % 2).map_or(0, u64::from),
        warp_match_all(ALL, lane as f32 / 64.0).map_or(0, u64::from),
        slots.add(index ^ 2).load().into(),
    ]);
}

/// Composes two maps `x -> a * x + b`, which shows any change of order. The third word counts them.
fn compose([a, b, m]: [u32; 3], [c, d, n]: [u32; 3]) -> [u32; 3] {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d), m + n]
}

unsafe fn scan_and_reduce(args: &Args) {
    let index = thread::index();
    let map = [2 * index + 3, index * index, 1];
    let pack = |[_, b, count]: [u32; 3]| u64::from(count) << 32 | u64::from(b);
    let add_each = |a: [u64; 5], b: [u64; 5]| core::array::from_fn(|i| a[i] + b[i]);
    args.write([
        pack(warp::scan(map, compose)),
        warp::exclusive_scan(map, compose).map_or(0, pack),
        pack(warp::reduce(map, compose)),
        pack(block::scan(map, compose)),
        block::exclusive_scan(map, compose).map_or(0, pack),
        pack(block::reduce(map, compose)),
        block::reduce(index as f32, |a, b| a + b) as u64,
        block::reduce(index as u8, u8::max).into(),
        block::reduce([1, 2, 3, 4, index.into()], add_each)[4],
    ]);
}

kernels! {
    Args, threads = 1024, resident = 1;
    exchanges = exchange;
    scans = scan_and_reduce;
}
