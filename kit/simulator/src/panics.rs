//! Catches a kernel's panic together with its source line, which only a panic hook is told.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    /// Where this OS thread last panicked.
    static LOCATION: Cell<Option<String>> = const { Cell::new(None) };
}

/// Prepares this OS thread for [`catch`].
pub fn watch() {
    static HOOK: Once = Once::new();
    // The hook cannot be changed during a panic.
    if !std::thread::panicking() {
        HOOK.call_once(|| {
            let earlier = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                // The thread's locals are gone if it panics while it exits.
                _ = LOCATION.try_with(|last| last.set(info.location().map(ToString::to_string)));
                earlier(info);
            }));
        });
    }
    LOCATION.take();
}

/// What `run` returns, or a clause that says where and why it panicked.
#[inline]
pub fn catch<R>(run: impl FnOnce() -> R) -> Result<R, String> {
    panic::catch_unwind(AssertUnwindSafe(run)).map_err(|payload| describe(&*payload))
}

#[cold]
fn describe(payload: &(dyn Any + Send)) -> String {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    match LOCATION.take() {
        Some(location) => format!("at {location} panics: {message}"),
        None => format!("panics: {message}"),
    }
}
