//! One launch, from its shape's check to its last block.

use crate::block::Scheduler;
use crate::checker::Checker;
use crate::fault::{Fault, FaultKind};
use crate::machine::Processor;
use crate::memory::Memory;
use crate::threads::Threads;
use crate::{Config, panics};
use twinops_device::Grid;
use twinops_device::host::with_machine;
use twinops_device::kernel::Entry;

/// The limits of every CUDA card.
const MAX_BLOCKS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const MAX_SIDES: [u32; 3] = [1024, 1024, 64];
const MAX_THREADS: u32 = 1024;

/// Says which side is 0 or over its limit, if one is.
fn bad_side(sides: [u32; 3], limits: [u32; 3], parts: &str, whole: &str) -> Option<String> {
    let axis = (0..3).find(|&axis| !(1..=limits[axis]).contains(&sides[axis]))?;
    let (side, name, limit) = (sides[axis], ["x", "y", "z"][axis], limits[axis]);
    Some(format!("{side} {parts} along {name}, where a {whole} has 1 to {limit}"))
}

pub fn check_shape(config: &Config, entry: &Entry, grid: Grid) -> Result<(), Fault> {
    let threads = grid.threads.into_iter().fold(1, u32::saturating_mul);
    let shared_bytes = grid.shared_bytes;
    let card_threads = config.max_threads_per_block.min(MAX_THREADS);
    let card_shared = config.shared_bytes_per_block;
    let detail = if let Some(detail) = bad_side(grid.blocks, MAX_BLOCKS, "blocks", "grid") {
        detail
    } else if grid.blocks.into_iter().try_fold(1, u32::checked_mul).is_none() {
        format!("{:?} blocks, where the simulator runs fewer than 2^32 in all", grid.blocks)
    } else if threads > card_threads {
        format!("{threads} threads, where the card allows {card_threads}")
    } else if threads > entry.max_threads {
        format!("{threads} threads, where the kernel allows {}", entry.max_threads)
    } else if let Some(detail) = bad_side(grid.threads, MAX_SIDES, "threads", "block") {
        detail
    } else if shared_bytes > card_shared {
        format!("{shared_bytes} bytes of shared memory, where the card allows {card_shared}")
    } else {
        return Ok(());
    };
    Err(Fault::new(FaultKind::InvalidLaunch, detail))
}

/// Runs a launch whose shape has passed [`check_shape`].
///
/// # Safety
/// As for [`Simulator::launch`](crate::Simulator::launch).
pub unsafe fn run(
    config: &Config,
    memory: &mut Memory,
    mut rng: fastrand::Rng,
    entry: &Entry,
    grid: Grid,
    args: *const (),
) -> Result<(), Fault> {
    panics::watch();
    let mut blocks: Vec<u32> = (0..grid.blocks.iter().product()).collect();
    rng.shuffle(&mut blocks);
    // SAFETY: the caller's contract.
    let kernel = || unsafe { (entry.run)(args) };

    // A machine cannot borrow, so it owns the memory for the length of the launch.
    let static_room = (config.shared_bytes_per_block - grid.shared_bytes) as usize;
    let processor = Processor::new(Checker::new(std::mem::take(memory)), rng, grid, static_room);
    let outcome = with_machine(&processor, || {
        let mut scheduler = Scheduler::new(&processor, Threads::new(&processor, &kernel));
        blocks.into_iter().try_for_each(|block| {
            processor.checker.borrow_mut().start_block(block, grid.shared_bytes as usize)?;
            scheduler.run_block(block)
        })
    });
    *memory = processor.checker.into_inner().into_memory();
    outcome
}
