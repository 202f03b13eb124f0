//! One launch, from its shape's check to its last block.

use crate::block::Scheduler;
use crate::checker::Checker;
use crate::fault::{Fault, FaultKind};
use crate::machine::Processor;
use crate::memory::Memory;
use crate::threads::Threads;
use crate::{Config, panics};
use twinops_device::host::with_machine;
use twinops_device::kernel::{Entry, LaunchShape};
use twinops_device::warp::WARP_SIZE;

/// The limits of every CUDA card.
const MAX_BLOCKS: u32 = i32::MAX as u32;
const MAX_THREADS: u32 = 1024;

pub fn check_shape(config: &Config, entry: &Entry, shape: LaunchShape) -> Result<(), Fault> {
    let LaunchShape { blocks, threads, shared_bytes } = shape;
    let card_threads = config.max_threads_per_block.min(MAX_THREADS);
    let card_shared = config.shared_bytes_per_block;
    let detail = if !(1..=MAX_BLOCKS).contains(&blocks) {
        format!("{blocks} blocks, where a grid has 1 to {MAX_BLOCKS}")
    } else if threads == 0 || !threads.is_multiple_of(WARP_SIZE) {
        format!("{threads} threads, where a block has one or more whole warps of {WARP_SIZE}")
    } else if threads > card_threads {
        format!("{threads} threads, where the card allows {card_threads}")
    } else if threads > entry.max_threads {
        format!("{threads} threads, where the kernel allows {}", entry.max_threads)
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
    memory: &mut Memory,
    mut rng: fastrand::Rng,
    entry: &Entry,
    shape: LaunchShape,
    args: *const (),
) -> Result<(), Fault> {
    panics::watch();
    let mut blocks: Vec<u32> = (0..shape.blocks).collect();
    rng.shuffle(&mut blocks);
    // SAFETY: the caller's contract.
    let kernel = || unsafe { (entry.run)(args) };

    // A machine cannot borrow, so it owns the memory for the length of the launch.
    let processor = Processor::new(Checker::new(std::mem::take(memory)), rng, shape);
    let outcome = with_machine(&processor, || {
        let mut scheduler = Scheduler::new(&processor, Threads::new(&processor, &kernel));
        blocks.into_iter().try_for_each(|block| {
            processor.checker.borrow_mut().start_block(block, shape.shared_bytes as usize)?;
            scheduler.run_block(block)
        })
    });
    *memory = processor.checker.into_inner().into_memory();
    outcome
}
