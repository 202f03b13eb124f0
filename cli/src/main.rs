//! The `twinops` command: the library's ops on tensors in files.

mod commands;
mod count;
mod device;
mod input;
mod limits;
mod npy_types;
mod output;
mod plot;
mod progress;
mod report;
mod work;

use clap::Parser;
use commands::Command;
use output::terminal;
use std::process::ExitCode;

const BAD_USAGE: u8 = 2;

fn main() -> ExitCode {
    // glibc would reserve 64 MB for each thread's heap, and so use up a limit on address space.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: no other thread exists yet, and the setting has no other condition.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2)
    };
    let outcome = match Command::try_parse() {
        Ok(command) => command.run(),
        Err(misuse) if misuse.use_stderr() => {
            // Its plain form would drop an argument's escape sequences instead of showing them.
            terminal::complain(misuse.render().ansi().to_string().trim_end());
            return ExitCode::from(BAD_USAGE);
        }
        Err(help) => terminal::print(help.to_string().trim_end()).map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        terminal::complain(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    })
}
