//! The order in which threads and blocks run.

use crate::rig::{CONFIG, SEEDS, launch};
use std::cell::RefCell;
use std::collections::HashSet;
use twinops_device::kernel::LaunchShape;
use twinops_device::thread::{block_idx_x, thread_idx_x};
use twinops_device::{Global, kernels};
use twinops_simulator::{Config, Simulator};

const SHAPE: LaunchShape = LaunchShape { blocks: 8, threads: 128, shared_bytes: 0 };
const ATOMICS: usize = 4;

struct Log {
    counter: Global<u32>,
    /// The block and thread of each atomic, in the order that they happen.
    turns: RefCell<Vec<(u32, u32)>>,
}

unsafe fn log_atomics(log: &Log) {
    for _ in 0..ATOMICS {
        log.counter.atomic_add(1);
        log.turns.borrow_mut().push((block_idx_x(), thread_idx_x()));
    }
}

kernels! {
    Log, threads = SHAPE.threads, resident = 1;
    logger = log_atomics;
}

fn turns(seed: u64) -> Vec<(u32, u32)> {
    let mut simulator = Simulator::new(Config { seed, ..CONFIG });
    let counter = Global::new(simulator.allocate(4).unwrap());
    simulator.fill_zero(counter.address(), 4).unwrap();
    let log = Log { counter, turns: RefCell::default() };
    launch(&mut simulator, &logger, SHAPE, &log).unwrap();
    log.turns.into_inner()
}

#[test]
fn a_seed_always_gives_the_same_order() {
    assert_eq!(turns(7), turns(7));
}

#[test]
fn seeds_start_with_different_blocks_warps_and_lanes() {
    let firsts: Vec<_> = SEEDS.map(|seed| turns(seed)[0]).collect();
    let distinct = |part: fn(&(u32, u32)) -> u32| firsts.iter().map(part).collect::<HashSet<_>>();
    assert!(distinct(|(block, _)| *block).len() > 2);
    assert!(distinct(|(_, thread)| thread / 32).len() > 2);
    assert!(distinct(|(_, thread)| thread % 32).len() > 2);
}

#[test]
fn threads_interleave_at_atomics_and_each_runs_once() {
    let mut turns = turns(0);
    let threads = (SHAPE.blocks * SHAPE.threads) as usize;
    assert!(turns.chunk_by(PartialEq::eq).count() > threads);
    turns.sort_unstable();
    assert_eq!(turns.len(), threads * ATOMICS);
    assert!(turns.chunk_by(PartialEq::eq).all(|of_one_thread| of_one_thread.len() == ATOMICS));
}
