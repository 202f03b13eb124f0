use crate::rig::{line, run};
use std::ops::Range;
use std::sync::Arc;
use twinops_device::Grid;
use twinops_probe_kernels::warps as probes;
use twinops_runtime::Gpu;

pub fn exchanges(gpu: &Arc<Gpu>) {
    run(gpu, &probes::exchanges, line(1, 64), &[0]).unwrap().assert_rows(|i| {
        let (lane, odd) = (i % 32, i % 2);
        [
            1000 + i / 8 * 8 + 3,
            if i % 16 >= 3 { 1000 + i - 3 } else { i },
            if i % 16 < 13 { 1000 + i + 3 } else { i },
            if i % 16 >= 8 { 1000 + i - 8 } else { i },
            1000 + (i ^ 2),
            (i - lane + 31) << 40 | 7,
            (i ^ 1) + (255 - (i ^ 1)) * 1000,
            0x55 << odd,
            odd,
            1 - odd,
            0x55 << odd << (lane / 8 * 8),
            0x5555_5555 << odd,
            0,
            i ^ 2,
        ]
    });
}

/// How many maps there are, above what they make of 0 when applied one by one.
fn applied(threads: Range<u64>) -> u64 {
    let count = threads.end - threads.start;
    count << 32 | threads.fold(0, |x, i| (x * (2 * i + 3) + i * i) % (1 << 32))
}

pub fn scans(gpu: &Arc<Gpu>) {
    for threads in [[1, 1, 1], [20, 1, 1], [32, 1, 1], [97, 1, 1], [7, 5, 3], [32, 32, 1]] {
        let grid = Grid::new([2, 1, 1], threads);
        let len = u64::from(threads.iter().product::<u32>());
        run(gpu, &probes::scans, grid, &[0]).unwrap().assert_rows(|i| {
            let block = i / len * len..(i / len + 1) * len;
            let warp = i - i % len % 32;
            [
                applied(warp..i + 1),
                applied(warp..i),
                applied(warp..block.end.min(warp + 32)),
                applied(block.start..i + 1),
                applied(block.start..i),
                applied(block.clone()),
                block.clone().sum(),
                block.clone().map(|i| i % 256).max().unwrap(),
                block.sum(),
            ]
        });
    }
}
