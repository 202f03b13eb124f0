//! No kernel goes untested.

use crate::differential::{Batch, batches};
use crate::long_inputs::{crowded_bins_count_past_16_bits, many_full_bins};
use crate::shortlists::{every_filter_finds_the_nearest, simulated_survey};
use crate::target::{Target, Verdict};
use libtest_mimic::Trial;
use parking_lot::Mutex;
use std::cell::RefCell;
use std::collections::BTreeSet;
use tracing::field::Field;
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

static LAUNCHED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

thread_local! {
    static LAUNCHED_HERE: RefCell<BTreeSet<String>> = const { RefCell::new(BTreeSet::new()) };
}

struct Recorder;

impl<S: Subscriber> Layer<S> for Recorder {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if event.metadata().target() == "twinops::launch" {
            event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
                if field.name() == "kernel" {
                    let kernel = format!("{value:?}").trim_matches('"').to_owned();
                    LAUNCHED_HERE.with_borrow_mut(|launched| launched.insert(kernel.clone()));
                    LAUNCHED.lock().insert(kernel);
                }
            });
        }
    }
}

/// Notes every launch in this process from now on.
pub fn record() {
    let subscriber = tracing_subscriber::registry().with(Recorder);
    tracing::subscriber::set_global_default(subscriber).expect("this is the first");
}

/// What `work` returns, and the kernels that it launches from this thread.
pub fn launched_by<R>(work: impl FnOnce() -> R) -> (R, BTreeSet<String>) {
    LAUNCHED_HERE.take();
    (work(), LAUNCHED_HERE.take())
}

pub fn kernels_in_ptx() -> std::io::Result<Vec<String>> {
    let mut kernels = Vec::new();
    for entry in std::fs::read_dir("ptx")? {
        let name = entry?.file_name();
        kernels.extend(name.to_string_lossy().strip_suffix(".ptx").map(String::from));
    }
    assert!(!kernels.is_empty(), "ptx/ holds no kernel");
    Ok(kernels)
}

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("launches::every_kernel_in_ptx_is_launched", every_kernel_in_ptx_is_launched)]
}

/// The other tests may be filtered out or still running, so this one repeats those on the simulator
/// that reach furthest, for as long as a kernel is missing.
fn every_kernel_in_ptx_is_launched() -> Verdict {
    let mut missing = kernels_in_ptx()?;
    crowded_bins_count_past_16_bits(&Target::Narrow.open(0)?)?;
    many_full_bins(&Target::Cramped.open(0)?, 5000)?;
    every_filter_finds_the_nearest(&Target::H100.open(0)?)?;
    every_filter_finds_the_nearest(&Target::Turing.open(0)?)?;
    simulated_survey()?;
    crate::evaluation::each_kernel_finds_the_argmax(&Target::Tiny.open(0)?)?;
    crate::pack_bits::repeated_elements(&Target::Tiny.open(0)?)?;
    let simulated = batches().filter(|batch| !matches!(batch.target, Target::Cpu | Target::Gpu));
    for Batch { target, cases, count } in simulated {
        let device = target.open(cases.seed)?;
        for index in 0..count {
            // A wrong answer is for the batch's own test to report.
            let _ = cases.case(index).replay(&device);
            missing.retain(|kernel| !LAUNCHED.lock().contains(kernel));
            if missing.is_empty() {
                return Ok(());
            }
        }
    }
    Err(format!("no test launches {missing:?}").into())
}
