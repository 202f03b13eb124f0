use crate::rig::{line, run};
use std::process::Command;
use std::sync::Arc;
use twinops_device::Grid;
use twinops_probe_kernels::threads as probes;
use twinops_runtime::Gpu;

/// Makes this program call [`print`] on the device that it names, and exit.
pub const PRINT_ON: &str = "TWINOPS_PROBES_PRINT_ON";

pub fn places(gpu: &Arc<Gpu>) {
    let grid = Grid::new([2, 3, 4], [5, 4, 3]);
    let cells = |[x, y, z]: [u64; 3]| {
        (0..z).flat_map(move |k| (0..y).flat_map(move |j| (0..x).map(move |i| [i, j, k])))
    };
    let digits = |[x, y, z]: [u64; 3]| x + 100 * y + 10_000 * z;
    let mut expected = Vec::new();
    for block in cells([2, 3, 4]) {
        for (thread, lane) in cells([5, 4, 3]).zip((0..32).cycle()) {
            let place = digits([block[0] * 5, block[1] * 4, block[2] * 3]) + digits(thread);
            let (thread, block, first) = (digits(thread), digits(block), u64::from(place == 0));
            expected.push([thread, block, 30_405, 40_302, place, place % 10_000, first, lane, 1]);
        }
    }
    run(gpu, &probes::places, grid, &[0]).unwrap().assert_rows(|i| expected[i as usize]);
}

pub fn counting_barriers(gpu: &Arc<Gpu>) {
    let outcome = run(gpu, &probes::counting_barriers, line(1, 70), &[0]).unwrap();
    outcome.assert_rows(|_| [46, 1, 0, 1, 0]);
}

pub fn fences(gpu: &Arc<Gpu>) {
    let outcome = run(gpu, &probes::fences, line(20, 50), &[0; 1002]).unwrap();
    assert_eq!(outcome.words[..2], [20, 499_500]);
}

pub fn print(gpu: &Arc<Gpu>) {
    run(gpu, &probes::printing, line(1, 2), &[255, 16]).unwrap();
    gpu.wait().unwrap();
}

pub fn printing(gpu: &Arc<Gpu>) {
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child.env(PRINT_ON, &gpu.name).output().unwrap();
    let mut lines: Vec<_> = str::from_utf8(&output.stdout).unwrap().lines().collect();
    lines.sort_unstable();
    let expected = ["thread 0 has 0xff, 100% of 255.00", "thread 1 has 0x10, 100% of 16.00"];
    assert_eq!(lines, expected, "{}", String::from_utf8_lossy(&output.stderr));
}
