//! Which kernels there are, and which of them a test launches.

use std::cell::RefCell;
use std::collections::BTreeSet;
use tracing::field::Field;
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

thread_local! {
    static LAUNCHED: RefCell<BTreeSet<String>> = const { RefCell::new(BTreeSet::new()) };
    static INTERRUPTION: RefCell<Option<Interruption>> = const { RefCell::new(None) };
}

type Interruption = (&'static str, Box<dyn FnOnce()>);

struct Recorder;

impl<S: Subscriber> Layer<S> for Recorder {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if event.metadata().target() == "twinops::launch" {
            event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
                if field.name() == "kernel" {
                    let kernel = format!("{value:?}").trim_matches('"').to_owned();
                    let due =
                        INTERRUPTION.with_borrow_mut(|it| it.take_if(|(name, _)| *name == kernel));
                    due.into_iter().for_each(|(_, work)| work());
                    LAUNCHED.with_borrow_mut(|launched| launched.insert(kernel));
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
    LAUNCHED.take();
    (work(), LAUNCHED.take())
}

/// Has this thread do `work` just before it next launches that kernel.
pub fn before_launch(kernel: &'static str, work: impl FnOnce() + 'static) {
    INTERRUPTION.set(Some((kernel, Box::new(work))));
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
