//! The driver's side: allocations, copies and launch shapes.

use crate::rig::{CONFIG, launch};
use twinops_device::kernel::LaunchShape;
use twinops_device::thread::sync_threads;
use twinops_device::{Grid, kernels};
use twinops_simulator::FaultKind::{InvalidLaunch, OutOfBounds, Unwritten};
use twinops_simulator::{Config, Simulator};

unsafe fn wait(_: &()) {
    sync_threads();
}

kernels! {
    (), threads = 256, resident = 1;
    narrow = wait;
}

kernels! {
    (), threads = 1024, resident = 1;
    wide = wait;
}

#[test]
fn allocations_count_against_the_limit_until_freed() {
    let mut simulator = Simulator::new(Config { memory_bytes: 1000, ..CONFIG });
    let first = simulator.allocate(600).unwrap();
    assert_eq!(simulator.allocate(401), None);
    let second = simulator.allocate(400).unwrap();
    simulator.reuse(first, 0);
    assert_eq!(simulator.allocated_bytes(), 1000);
    simulator.free(first);
    assert_eq!(simulator.allocated_bytes(), 400);
    let third = simulator.allocate(600).unwrap();
    assert!(first != second && first != third && second != third);
    assert_eq!([first, second, third].map(|address| address % 256), [0; 3]);
}

#[test]
fn an_absurd_allocation_is_refused() {
    let mut simulator = Simulator::new(Config { memory_bytes: usize::MAX, ..CONFIG });
    assert_eq!(simulator.allocate(usize::MAX), None);
    assert_eq!(simulator.allocated_bytes(), 0);
}

#[test]
fn copies_are_checked_to_the_byte() {
    let mut simulator = Simulator::new(CONFIG);
    let start = simulator.allocate(300).unwrap();
    simulator.write(start + 3, &[7; 200]).unwrap();
    simulator.fill_zero(start + 4, 198).unwrap();
    let mut bytes = [1; 200];
    simulator.read(start + 3, &mut bytes).unwrap();
    assert_eq!((bytes[0], &bytes[1..199], bytes[199]), (7, &[0; 198][..], 7));

    assert_eq!(simulator.read(start + 2, &mut bytes).unwrap_err().kind, Unwritten);
    assert_eq!(simulator.read(start + 4, &mut bytes).unwrap_err().kind, Unwritten);
    assert_eq!(simulator.read(start + 101, &mut bytes).unwrap_err().kind, OutOfBounds);
    assert_eq!(simulator.write(start - 1, &bytes).unwrap_err().kind, OutOfBounds);
    assert_eq!(simulator.fill_zero(start + 1, usize::MAX).unwrap_err().kind, OutOfBounds);
}

#[test]
fn an_empty_copy_needs_no_allocation() {
    let mut simulator = Simulator::new(CONFIG);
    assert_eq!((simulator.write(0, &[]), simulator.read(0, &mut [])), (Ok(()), Ok(())));
}

#[test]
#[should_panic = "is not the start of a live allocation"]
fn a_double_free_panics() {
    let mut simulator = Simulator::new(CONFIG);
    let address = simulator.allocate(1).unwrap();
    simulator.free(address);
    simulator.free(address);
}

#[test]
fn shapes_that_a_card_refuses_are_refused() {
    let mut simulator = Simulator::new(Config { max_threads_per_block: 512, ..CONFIG });
    let largest = LaunchShape { blocks: 1, threads: 512, shared_bytes: 64 << 10 };
    assert_eq!(launch(&mut simulator, &wide, largest, &()), Ok(()));
    for (kernel, shape, reason) in [
        (&wide, LaunchShape { blocks: 0, ..largest }, "0 blocks"),
        (&wide, LaunchShape { blocks: 1 << 31, ..largest }, "2147483648 blocks"),
        (&wide, LaunchShape { threads: 0, ..largest }, "0 threads"),
        (&wide, LaunchShape { threads: 544, ..largest }, "the card allows 512"),
        (&narrow, largest, "the kernel allows 256"),
        (&wide, LaunchShape { shared_bytes: 65537, ..largest }, "the card allows 65536"),
    ] {
        let fault = launch(&mut simulator, kernel, shape, &()).unwrap_err();
        assert_eq!(fault.kind, InvalidLaunch);
        assert!(fault.to_string().contains(reason), "{fault}");
    }
}

#[test]
fn each_side_of_a_grid_has_its_limit() {
    let mut simulator = Simulator::new(CONFIG);
    let mut run = |blocks, threads| launch(&mut simulator, &wide, Grid::new(blocks, threads), &());
    assert_eq!(run([1, 2, 2], [3, 5, 64]), Ok(()));
    for (blocks, threads, reason) in [
        ([1, 65_536, 1], [1; 3], "65536 blocks along y"),
        ([1, 1, 0], [1; 3], "0 blocks along z"),
        ([2, 65_535, 65_535], [1; 3], "fewer than 2^32"),
        ([1; 3], [1, 1, 65], "65 threads along z"),
        ([1; 3], [32, 33, 1], "1056 threads, where the card allows 1024"),
    ] {
        let fault = run(blocks, threads).unwrap_err();
        assert!(fault.kind == InvalidLaunch && fault.to_string().contains(reason), "{fault}");
    }
}

#[test]
fn many_os_threads_launch_at_once() {
    let shape = LaunchShape { blocks: 20, threads: 256, shared_bytes: 0 };
    std::thread::scope(|scope| {
        for _ in 0..40 {
            let mut simulator = Simulator::new(CONFIG);
            scope.spawn(move || assert_eq!(launch(&mut simulator, &narrow, shape, &()), Ok(())));
        }
    });
}
