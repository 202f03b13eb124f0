//! What each kernel uses, according to ptxas.

use crate::Result;
use rayon::prelude::*;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use twinops_build::modules_in;

/// Over a kernel and the functions that it calls.
#[derive(Debug, Default, PartialEq)]
struct Usage {
    registers: u32,
    spill_bytes: u32,
    stack_bytes: u32,
    static_shared_bytes: u32,
    has_dynamic_shared: bool,
    /// The panic handler is the only source of a `trap`.
    can_panic: bool,
}

impl Usage {
    fn parse(ptx: &str, log: &str) -> Self {
        let largest = |unit: &str| {
            let before = log.match_indices(unit).map(|(at, _)| &log[..at]);
            before
                .filter_map(|text| text.split_whitespace().last()?.parse().ok())
                .max()
                .unwrap_or(0)
        };
        Self {
            registers: largest("registers"),
            spill_bytes: largest("bytes spill"),
            stack_bytes: largest("bytes stack frame"),
            static_shared_bytes: largest("bytes smem"),
            has_dynamic_shared: ptx.contains(",block_memory;"),
            can_panic: ptx.lines().any(|line| line.ends_with("trap;")),
        }
    }

    /// A kernel that is named `exact` keeps the spills of its sums on the stack.
    fn faults(&self, name: &str) -> Vec<&'static str> {
        let faults = [
            (self.spill_bytes > 0, "spills"),
            (self.stack_bytes > 0 && !name.contains("_exact_"), "stack frame"),
            (self.can_panic, "can panic"),
        ];
        faults.into_iter().filter_map(|(found, fault)| found.then_some(fault)).collect()
    }
}

fn assemble(path: &Path, architecture: &str) -> std::result::Result<(Usage, Duration), String> {
    let started = Instant::now();
    let output = Command::new("ptxas")
        .args(["--verbose", "--gpu-name", architecture, "--output-file", "/dev/null"])
        .arg(path)
        .output()
        .map_err(|error| {
            format!("cannot run ptxas ({error}); conda-forge's cuda-nvcc-tools has it")
        })?;
    let (time, log) = (started.elapsed(), String::from_utf8_lossy(&output.stderr));
    if !output.status.success() {
        return Err(log.into());
    }
    let ptx = std::fs::read_to_string(path).map_err(|error| error.to_string())?;
    Ok((Usage::parse(&ptx, &log), time))
}

fn is_for_a_newer_card(path: &Path, architecture: &str) -> bool {
    let number = |name: &str| name.strip_prefix("sm_")?.parse::<u32>().ok();
    let ptx = std::fs::read_to_string(path).unwrap_or_default();
    let target = ptx.lines().find_map(|line| number(line.strip_prefix(".target ")?));
    number(architecture).is_some_and(|card| target > Some(card))
}

pub fn print(folder: &Path, architecture: &str, filter: &str) -> Result<()> {
    let mut kernels = modules_in(folder)?;
    kernels
        .retain(|(name, path)| name.contains(filter) && !is_for_a_newer_card(path, architecture));
    if kernels.is_empty() {
        return Err(format!("no kernel's name contains {filter:?}").into());
    }
    let results = kernels.par_iter().map(|(_, path)| assemble(path, architecture));
    let results = results.collect::<std::result::Result<Vec<_>, _>>()?;
    println!("{architecture:<34} registers  spill B  stack B       shared B  assembly ms");
    for ((name, _), (usage, time)) in kernels.iter().zip(&results) {
        let Usage { registers, spill_bytes, stack_bytes, static_shared_bytes, .. } = usage;
        let shared = format!(
            "{static_shared_bytes}{}",
            if usage.has_dynamic_shared { " + dynamic" } else { "" }
        );
        let (time, faults) = (time.as_millis(), usage.faults(name).join(", "));
        println!(
            "{name:<34} {registers:>9} {spill_bytes:>8} {stack_bytes:>8} {shared:>14} {time:>12}  {faults}"
        );
    }
    match kernels
        .iter()
        .zip(&results)
        .filter(|((name, _), (usage, _))| !usage.faults(name).is_empty())
        .count()
    {
        0 => Ok(()),
        count => Err(format!("{count} kernels spill, have a stack frame or can panic").into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spills_stack_frames_and_traps_are_faults() {
        let log = |stack, spill| {
            format!(
                "    {stack} bytes stack frame, {spill} bytes spill stores, {spill} bytes spill loads\n\
                 ptxas info    : Used 40 registers, used 1 barriers, 64 bytes smem\n"
            )
        };
        let clean = Usage::parse("ret;", &log(0, 0));
        assert_eq!(clean, Usage { registers: 40, static_shared_bytes: 64, ..Usage::default() });
        assert!(clean.faults("copy").is_empty());
        assert_eq!(
            Usage::parse("trap;", &log(24, 8)).faults("copy"),
            ["spills", "stack frame", "can panic"]
        );
    }
}
