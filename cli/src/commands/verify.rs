//! `twinops verify`

use crate::device::DeviceOption;
use crate::output::file;
use crate::output::terminal::{one_line, print};
use anyhow::Result;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use twinops::Device;
use twinops_verify::{Case, RandomCases, Tally, replay_files};

/// Check a device against recorded cases, or against the CPU on random ones
#[derive(clap::Args)]
pub struct Verify {
    /// Files with a case on each line
    #[arg(value_name = "CASES.jsonl", required_unless_present = "random")]
    #[arg(conflicts_with_all = ["random", "seed", "failures"])]
    files: Vec<PathBuf>,
    /// Also replay each case's inputs as transposed, stepped, reversed and misaligned views
    #[arg(long, conflicts_with = "random")]
    views: bool,
    /// Compare the device with the CPU on this many random cases
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    random: Option<u64>,
    /// Which random cases
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Where to save the random cases that fail, shrunk [default: twinops-failures-S.jsonl]
    #[arg(long, value_name = "FILE")]
    failures: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceOption,
}

impl Verify {
    pub fn run(self) -> Result<ExitCode> {
        let device = self.device.open()?;
        let tally = match self.random {
            Some(count) => self.compare(count, &device)?,
            None => self.replay(&device)?,
        };
        print(tally)?;
        Ok(if tally.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn replay(&self, device: &Device) -> Result<Tally> {
        print(format_args!("replaying on {device}"))?;
        // A failure of stdout is reported when the tally is printed.
        Ok(replay_files(&self.files, device, self.views, |failure| drop(print(failure)))?)
    }

    fn compare(&self, count: u64, device: &Device) -> Result<Tally> {
        self.failures.as_deref().map(file::check).transpose()?;
        let seed = self.seed;
        print(format_args!("comparing {device} with the CPU twins, on cases from seed {seed}"))?;
        let mut shrunk = Vec::new();
        let tally = RandomCases::suiting(device, seed).compare(0..count, device, |failure| {
            drop(print(failure));
            shrunk.push(failure.case.clone());
        });
        if !shrunk.is_empty() {
            let default = PathBuf::from(format!("twinops-failures-{seed}.jsonl"));
            let path = self.failures.as_ref().unwrap_or(&default);
            save(&shrunk, path)?;
            let (saved, path) = (shrunk.len(), one_line(path.display()));
            print(format_args!("saved {saved}, shrunk, for `twinops verify {path}` to replay"))?;
        }
        Ok(tally)
    }
}

fn save(cases: &[Case], path: &Path) -> Result<()> {
    let lines: String = cases.iter().map(|case| format!("{case}\n")).collect();
    file::replace(path, |file| Ok(file.write_all(lines.as_bytes())?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_cases_replay() {
        let (cpu, folder) = (Device::cpu(), tempfile::tempdir().unwrap());
        let random = RandomCases { most_elements: 100, ..RandomCases::suiting(&cpu, 1) };
        let path = folder.path().join("failures.jsonl");
        save(&[0, 1, 2].map(|index| random.case(index)), &path).unwrap();
        let tally = replay_files(&[path], &cpu, false, |failure| panic!("{failure}")).unwrap();
        assert_eq!(tally, Tally { passed: 3, failed: 0 });
    }
}
