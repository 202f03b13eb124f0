//! `twinops search`

use crate::device::{DeviceOption, place};
use crate::input::{self, Array};
use crate::output::OutputOption;
use crate::work::Work;
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use twinops::{DType, Device, Neighbors, Tensor, hamming_search, pack_bits};

/// Find the nearest codes to each query by Hamming distance
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Search {
    /// A code in each row: ints, or floats or bools that give a bit each (1 if above zero)
    codes: OsString,
    /// Likewise, or a single code
    queries: OsString,
    /// How many to find for each query
    #[arg(short, default_value_t = 10, allow_negative_numbers = true)]
    k: usize,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    device: DeviceOption,
}

impl Search {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        let (codes, queries) = (input::array(&self.codes)?, input::array(&self.queries)?);
        let stored = &codes.stored;
        ensure!(stored.shape.len() == 2, "{} is {stored}, but must have two axes", codes.name);
        let ([code_count, code_bits], [query_count, query_bits]) = (size(&codes)?, size(&queries)?);
        // Packed codes do not say how many of their last bits are padding.
        let unit = if codes.stored.dtype.is_int() || queries.stored.dtype.is_int() { 8 } else { 1 };
        ensure!(
            code_bits.div_ceil(unit) == query_bits.div_ceil(unit),
            "{} has codes of {code_bits} bits, but {} has codes of {query_bits}",
            codes.name,
            queries.name
        );
        let packed =
            |array: &Array| Some(array.stored.dtype).filter(|it| it.is_int()).unwrap_or(DType::U8);
        let (code_type, query_type) = (packed(&codes), packed(&queries));
        ensure!(
            code_type == query_type,
            "{} has codes of {code_type}, but {} has codes of {query_type}",
            codes.name,
            queries.name
        );
        let work = Work::search((code_count * code_bits / 8) as u64, query_count);
        let device = self.device.open_for(work.moving(codes.stored.bytes()))?;
        let neighbors = with_codes(&codes, &device, |codes| {
            with_codes(&queries, &device, |queries| Ok(hamming_search(codes, queries, self.k)?))
        })?;
        self.output.deliver(&neighbors)
    }
}

/// How many codes there are, and how many bits each has.
fn size(array: &Array) -> Result<[usize; 2]> {
    let stored = &array.stored;
    let bits = if stored.dtype.is_int() { 8 * stored.dtype.size() } else { 1 };
    let (len, rows) = (stored.shape.split_last().filter(|(_, rows)| rows.len() <= 1))
        .with_context(|| format!("{} is {stored}, but must have one or two axes", array.name))?;
    Ok([rows.iter().product(), len * bits])
}

/// Lends `search` the array as rows of packed bits on `device`.
fn with_codes(
    array: &Array,
    device: &Device,
    search: impl FnOnce(&Tensor) -> Result<Neighbors>,
) -> Result<Neighbors> {
    let loaded = array.load()?;
    let mut rows = loaded.view()?;
    if let &[len] = rows.shape() {
        rows = rows.reshape(&[1, len])?;
    }
    let rows = place(&rows, device)?;
    if rows.dtype().is_int() { search(&rows) } else { search(&pack_bits(&rows)?) }
}
