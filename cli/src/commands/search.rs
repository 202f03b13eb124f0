//! `twinops search`

use crate::device::{DeviceOption, place};
use crate::input::{self, Array, Loaded};
use crate::output::OutputOption;
use crate::output::terminal::note;
use crate::work::Work;
use anyhow::{Result, bail, ensure};
use std::ffi::OsString;
use twinops::{DType, Device, Neighbors, Tensor, View, hamming_search, min_max, pack_bits};

/// Find the nearest codes to each query by Hamming distance
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Search {
    /// A code in each row: ints of packed bits, or floats or bools that give a bit each (1 if
    /// above zero); or a list of ints, such as hashes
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
        let are_hashes = stored.shape.len() == 1 && stored.dtype.is_int();
        ensure!(
            stored.shape.len() == 2 || are_hashes,
            "{} is {stored}, but must have two axes, or be a list of ints",
            codes.name
        );
        let are_single = are_hashes || (stored.dtype.is_int() && stored.shape[1] == 1);
        let (codes, queries) = (Codes::new(&codes, are_single)?, Codes::new(&queries, are_single)?);
        let (code_bits, query_bits) = (codes.bits(), queries.bits());
        let names = [&codes.array.name, &queries.array.name];
        // Packed codes do not say how many of their last bits are padding.
        let unit = if codes.is_packed() || queries.is_packed() { 8 } else { 1 };
        codes.note_if_quantized()?;
        queries.note_if_quantized()?;
        ensure!(
            code_bits.div_ceil(unit) == query_bits.div_ceil(unit),
            "{} has codes of {code_bits} bits, but {} has codes of {query_bits}",
            names[0],
            names[1]
        );
        let (code_type, query_type) = (codes.packed_type(), queries.packed_type());
        ensure!(
            code_type == query_type,
            "{} has codes of {code_type}, but {} has codes of {query_type}",
            names[0],
            names[1]
        );
        let work = Work::search((codes.shape[0] * code_bits / 8) as u64, queries.shape[0]);
        let device = self.device.open_for(work.moving(stored.bytes()))?;
        let neighbors = codes.on(&device, |codes| {
            queries.on(&device, |queries| Ok(hamming_search(codes, queries, self.k)?))
        })?;
        self.output.deliver(&neighbors)
    }
}

/// An array with a code in each row.
struct Codes<'a> {
    array: &'a Array,
    loaded: Loaded<'a>,
    shape: [usize; 2],
}

impl<'a> Codes<'a> {
    /// One axis holds a single code, unless it is of ints and the codes `are_single` ints.
    fn new(array: &'a Array, are_single: bool) -> Result<Self> {
        let stored = &array.stored;
        let shape = match (&stored.shape[..], are_single && stored.dtype.is_int()) {
            ([] | [_], true) => [stored.len(), 1],
            (&[len], _) => [1, len],
            (&[rows, len], _) => [rows, len],
            _ => bail!("{} is {stored}, but must have one or two axes", array.name),
        };
        Ok(Self { array, loaded: array.load()?, shape })
    }

    fn is_packed(&self) -> bool {
        self.array.stored.dtype.is_int()
    }

    fn packed_type(&self) -> DType {
        if self.is_packed() { self.array.stored.dtype } else { DType::U8 }
    }

    /// Of each code.
    fn bits(&self) -> usize {
        self.shape[1] * if self.is_packed() { 8 * self.array.stored.dtype.size() } else { 1 }
    }

    fn rows(&self) -> Result<View<'_>> {
        let view = self.loaded.view()?;
        Ok(if view.shape() == self.shape { view } else { view.reshape(&self.shape)? })
    }

    /// Signed ints that fit a byte may be the coordinates of embeddings, whose bits mean nothing.
    fn note_if_quantized(&self) -> Result<()> {
        const SAMPLE_ROWS: usize = 1000;
        let Array { name, stored, .. } = self.array;
        if !self.is_packed() || self.shape[1] == 1 {
            return Ok(());
        }
        let range = min_max(self.rows()?.slice(0, ..self.shape[0].min(SAMPLE_ROWS), 1)?)?.range();
        if range.is_some_and(|(low, high)| (-128.0..0.0).contains(&low) && high < 128.0) {
            note(format_args!(
                "{name} is {stored}, which is read as packed bits, {} to a code; if it holds \
                 quantized embeddings, search their signs: twinops broadcast greater {name} 0 -o \
                 signs.npy",
                self.bits()
            ));
        }
        Ok(())
    }

    /// Lends `search` the rows as packed bits on `device`.
    fn on(
        &self,
        device: &Device,
        search: impl FnOnce(&Tensor) -> Result<Neighbors>,
    ) -> Result<Neighbors> {
        let rows = self.rows()?;
        let rows = place(&rows, device)?;
        if self.is_packed() { search(&rows) } else { search(&pack_bits(&rows)?) }
    }
}
