//! The `twinops` command: the library's ops on tensors in files.

mod commands;
mod count;
mod device;
mod input;
mod limits;
mod memory;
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
    // SAFETY: no other thread exists yet.
    unsafe { memory::prepare() };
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
