//! The subcommands, one to a file.

mod bincount;
mod broadcast;
mod calibrate;
mod classes;
mod codes;
mod confusion;
mod counting;
mod devices;
mod duplicates;
mod gather;
mod hamming;
mod histogram;
mod histogramdd;
mod new;
mod scatter;
mod scores;
mod search;
mod verify;

use anyhow::Result;
use std::process::ExitCode;

const INPUTS: &str =
    "An input is FILE.npy, FILE.npz:NAME, FILE.safetensors:NAME, FILE.csv:COLUMN (by name, or by
number from 1), FILE.jsonl:KEY, MASK.png, MASK.tif, a sharded model's index or folder, a folder of
masks or .npy files, or a pattern in quotes such as 'gt/**/*_labels.png'. A table may be gzipped.";

/// Tensor ops on a GPU or the CPU, with the same answer on both.
#[derive(clap::Parser)]
#[command(name = "twinops", version, styles = clap::builder::Styles::plain())]
#[command(after_help = INPUTS)]
pub enum Command {
    Histogram(histogram::Histogram),
    #[command(visible_alias = "histogram2d")]
    Histogramdd(histogramdd::Histogramdd),
    Bincount(bincount::Bincount),
    Confusion(confusion::Confusion),
    Scores(scores::Scores),
    Calibrate(calibrate::Calibrate),
    Gather(gather::Gather),
    Scatter(scatter::Scatter),
    Hamming(hamming::Hamming),
    Search(search::Search),
    Duplicates(duplicates::Duplicates),
    Broadcast(broadcast::Broadcast),
    Verify(verify::Verify),
    Devices(devices::Devices),
    New(new::New),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Histogram(command) => command.run()?,
            Self::Confusion(command) => command.run()?,
            Self::Histogramdd(command) => command.run()?,
            Self::Bincount(command) => command.run()?,
            Self::Scatter(command) => command.run()?,
            Self::Scores(command) => command.run()?,
            Self::Calibrate(command) => command.run()?,
            Self::Gather(command) => command.run()?,
            Self::Hamming(command) => command.run()?,
            Self::Search(command) => command.run()?,
            Self::Duplicates(command) => command.run()?,
            Self::Broadcast(command) => command.run()?,
            Self::Verify(command) => return command.run(),
            Self::Devices(command) => command.run()?,
            Self::New(command) => command.run()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
