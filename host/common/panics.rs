//! Hearing of a panic in a user's kernel.

use crate::checks::{Pending, judge};
use crate::{Error, Result};
use std::sync::Arc;
use twinops_device::alarm::{Alarm, Panic, Report, Text};
use twinops_runtime::Gpu;

/// Has `launch` queue kernels that report a panic to the alarm. If one `can_panic` on a card, this
/// waits for the verdict, unless checks are being deferred.
pub fn watched(
    gpu: &Arc<Gpu>,
    kernel: &'static str,
    can_panic: bool,
    launch: impl FnOnce(Alarm) -> twinops_runtime::Result<()>,
) -> Result<()> {
    if !can_panic {
        return Ok(launch(Alarm::SILENT)?);
    }
    let (watch, card) = (gpu.watch()?, gpu.clone());
    launch(watch.alarm)?;
    let explain =
        move |report: &Report| describe(&card, kernel, report.panic).unwrap_or_else(|error| error);
    judge(watch, |watch| Ok(Pending::new(watch, explain)))
}

fn describe(gpu: &Gpu, kernel: &str, panic: Panic) -> Result<Error> {
    const LONGEST_TEXT: u64 = 4096;
    let read = |Text { address, len }| {
        let mut bytes = vec![0; len.min(LONGEST_TEXT) as usize];
        if !bytes.is_empty() {
            // SAFETY: the text is a constant of a module, which stays loaded for as long as the card.
            unsafe { gpu.download(&mut bytes, address as usize) }?;
        }
        Ok::<_, Error>(String::from_utf8_lossy(&bytes).into_owned())
    };
    let Panic { file, line, column, message, has_bounds, bounds: [index, len] } = panic;
    let message = match message.len {
        _ if has_bounds != 0 => format!("index {index} is out of bounds for {len} elements"),
        0 => "the simulator shows its message".into(),
        _ => read(message)?,
    };
    let site = format!("{}:{line}:{column}", read(file)?);
    Ok(Error::KernelPanic {
        reason: format!("panic in kernel {kernel}: a thread at {site} panics: {message}"),
    })
}
