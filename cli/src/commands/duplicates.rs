//! `twinops duplicates`

use super::codes::{Codes, with_limit};
use crate::device::DeviceOption;
use crate::input;
use crate::output::OutputOption;
use crate::report::{Groups, Pairs, RowNames};
use crate::work::Work;
use anyhow::Result;
use std::ffi::OsString;
use twinops::{SearchOptions, duplicate_groups, hamming_duplicates};

/// Group the codes that are near each other by Hamming distance
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Duplicates {
    /// A column of hex strings or of 64-bit ints; or an array, as for search
    file: OsString,
    /// Two codes are near if they differ in up to this many bits
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    within: usize,
    /// Name the rows by this column of the same table, or by FILE:COLUMN [default: numbers from 0]
    #[arg(long, value_name = "COLUMN")]
    id: Option<OsString>,
    /// Give each near pair and its distance, instead of the groups
    #[arg(long)]
    pairs: bool,
    /// Fail if there are more pairs than this
    #[arg(long, value_name = "N", default_value_t = 100_000_000, requires = "pairs")]
    max_matches: usize,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    device: DeviceOption,
}

impl Duplicates {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        let codes = Codes::table(&self.file, false)?;
        let ([count, _], loaded) = (codes.shape, codes.array.load()?);
        let names =
            RowNames(self.id.as_ref().map(|id| input::texts(id, &self.file, count)).transpose()?);
        let work = Work::search((count * codes.bits() / 8) as u64, count / 2);
        let device = self.device.open_for(work.moving(codes.array.stored.bytes()))?;
        codes.packed(&loaded.view()?, &device, |codes| {
            if !self.pairs {
                return self
                    .output
                    .deliver(&Groups::new(duplicate_groups(codes, self.within)?, names)?);
            }
            let found = hamming_duplicates(
                codes,
                self.within,
                SearchOptions::new().max_matches(self.max_matches),
            );
            self.output.deliver(&Pairs {
                found: found.map_err(|error| with_limit(error, self.max_matches))?,
                names,
            })
        })
    }
}
