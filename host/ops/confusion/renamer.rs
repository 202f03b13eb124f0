//! The maps, the ignored labels and the column for misses, folded into one table for each operand.

use super::ConfusionOptions;
use crate::{DType, Device, Error, Result, Tensor, View};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;
use twinops_kernels::ops::confusion::classes::{Classes, FRACTION, HUGE, MAX_CLASSES};
use twinops_kernels::ops::confusion::renaming::{Renaming, renamed_classes};

/// The values that a table may have to list, besides the classes.
const LISTED: RangeInclusive<i128> = -(1 << 20)..=1 << 20;

pub(super) struct Renamer {
    pub tables: Arc<Tables>,
    /// Copies of the two tables' entries, for a GPU.
    on_device: Option<[Tensor; 2]>,
}

pub(super) struct Tables {
    /// As they were given, without the one for misses.
    pub classes: u32,
    side: u32,
    /// Of the labels and the predictions.
    operands: [Table; 2],
    /// The one ignored label that may lie outside [`LISTED`].
    far_ignored: Option<i128>,
}

struct Table {
    map: BTreeMap<i64, i64>,
    /// The value of the first entry. It is at most 0.
    first: i64,
    /// As a [`Renaming`] has them.
    entries: Vec<u32>,
}

/// One operand's renaming, for a twin.
#[derive(Clone, Copy)]
pub(super) struct HostRenaming<'a> {
    renaming: Renaming,
    entries: &'a [u32],
    side: u32,
}

impl HostRenaming<'_> {
    /// A stray that may be a fraction stays one, so that the twin notices it.
    #[inline(always)]
    pub fn apply(&self, value: u64) -> u64 {
        match self.renaming.apply(value, |index| self.entries[index as usize]) {
            renamed if renamed > self.side && value == FRACTION => FRACTION,
            renamed => renamed.into(),
        }
    }
}

impl Renamer {
    /// `None` if the options need none.
    pub fn new(
        op: &'static str,
        options: &ConfusionOptions,
        device: &Device,
    ) -> Result<Option<Self>> {
        if !options.renames() {
            return Ok(None);
        }
        let tables = Arc::new(Tables::new(op, options)?);
        let upload = |Table { entries, .. }: &Table| {
            View::from_slice(entries, &[entries.len()])?.to_device(device)
        };
        let on_device = match (device.is_cpu(), &tables.operands) {
            (true, _) => None,
            (false, [labels, predictions]) => Some([upload(labels)?, upload(predictions)?]),
        };
        Ok(Some(Self { tables, on_device }))
    }

    pub fn classes(&self) -> Classes {
        renamed_classes(self.tables.side)
    }

    /// Of operand 0 or 1, when it has that dtype.
    pub fn on_cpu(&self, operand: usize, dtype: DType) -> HostRenaming<'_> {
        let (renaming, entries) = self.tables.renaming(operand, dtype);
        HostRenaming { renaming, entries, side: self.tables.side }
    }

    /// The same, with the address of the table on `device`: the CPU, or the renamer's own.
    pub fn on(&self, device: &Device, operand: usize, dtype: DType) -> Renaming {
        let (renaming, entries) = self.tables.renaming(operand, dtype);
        let table = match &self.on_device {
            Some(copies) if !device.is_cpu() => {
                copies[operand].address + copies[operand].byte_len() - size_of_val(entries)
            }
            _ => entries.as_ptr().expose_provenance(),
        };
        Renaming { table: table as u64, ..renaming }
    }

    /// Refuses scores of `len` classes unless each argmax has a column, so that none is a stray.
    pub fn check_scores(&self, len: usize) -> Result<(), String> {
        let (tables, renaming) = (&self.tables, self.on_cpu(1, DType::U32));
        let least = if tables.operands[1].map.is_empty() { tables.classes as usize } else { 1 };
        if !(least..=MAX_CLASSES as usize).contains(&len) {
            return Err(format!("its length must be {least} to {MAX_CLASSES}"));
        }
        match (0..len as u64).find(|&argmax| renaming.apply(argmax) >= tables.side.into()) {
            Some(argmax) => Err(format!("the prediction {argmax} would be no class")),
            None => Ok(()),
        }
    }
}

impl Tables {
    fn new(op: &'static str, options: &ConfusionOptions) -> Result<Self> {
        let refuse = |reason| Error::invalid(op, reason);
        if options.classes.is_none() {
            let reason = "a map, several ignored labels and misses need the number of classes";
            return Err(refuse(reason.into()));
        }
        let classes = options.class_limit(op)?;
        let side = classes + u32::from(options.outside_as_miss);
        let (ignored_row, stray) = (side, side + 1);
        let ignored: BTreeSet<_> = options.ignored().collect();
        let (near, far): (Vec<i128>, Vec<_>) = ignored.iter().partition(|&it| LISTED.contains(it));
        if let [a, b, ..] = far[..] {
            let reason =
                format!("only one ignored label may lie outside {LISTED:?}, not {a} and {b}");
            return Err(refuse(reason));
        }

        let class_or = |value: i64, otherwise| {
            u32::try_from(value).ok().filter(|&class| class < classes).unwrap_or(otherwise)
        };
        let row = |label: i64| match ignored.contains(&label.into()) {
            true => ignored_row,
            false => class_or(label, stray),
        };
        let outside = if options.outside_as_miss { classes } else { stray };
        let near = near.into_iter().map(|label| label as i64);
        let labels = checked_map("label", options.label_map).map_err(refuse)?;
        let predictions = checked_map("prediction", options.prediction_map).map_err(refuse)?;
        let last = i64::from(classes) - 1;
        let operands = [
            Table::new(labels, near.chain([last]), row, stray),
            Table::new(predictions, [last].into_iter(), |it| class_or(it, outside), outside),
        ];
        Ok(Self { classes, side, operands, far_ignored: far.first().copied() })
    }

    /// What the map of operand 0 or 1 makes of a value.
    pub fn mapped(&self, operand: usize, value: i128) -> i128 {
        let listed = value.try_into().ok().and_then(|from| self.operands[operand].map.get(&from));
        listed.map_or(value, |&to| to.into())
    }

    /// A renaming that lacks only its address, and the entries that it starts at.
    fn renaming(&self, operand: usize, dtype: DType) -> (Renaming, &[u32]) {
        let Table { first, entries, .. } = &self.operands[operand];
        // The largest `u64`s would pass for negative values.
        let skipped = if dtype == DType::U64 { first.unsigned_abs() } else { 0 };
        let (first, entries) =
            ((*first as u64).wrapping_add(skipped), &entries[skipped as usize..]);
        let len = entries.len() - 1;
        let ignored = self.far_ignored.filter(|&label| super::can_hold(dtype, label));
        let (lone, of_lone) = match (operand, ignored) {
            (0, Some(label)) => (label as u64, self.side),
            (1, _) if dtype.is_float() => (FRACTION, self.side + 1),
            _ => (HUGE, entries[len]),
        };
        (Renaming { table: 0, first, len: len as u32, of_lone, lone }, entries)
    }
}

impl Table {
    /// Lists all that lies between 0, the map's values and the `others`.
    fn new(
        map: BTreeMap<i64, i64>,
        others: impl Iterator<Item = i64>,
        place: impl Fn(i64) -> u32,
        unlisted: u32,
    ) -> Self {
        let widen = |(low, high): (i64, i64), value| (low.min(value), high.max(value));
        let (first, last) = map.keys().copied().chain(others).fold((0, 0), widen);
        let listed = (first..=last).map(|value| place(*map.get(&value).unwrap_or(&value)));
        Self { entries: listed.chain([unlisted]).collect(), first, map }
    }
}

fn checked_map(what: &str, pairs: &[(i64, i64)]) -> Result<BTreeMap<i64, i64>, String> {
    let mut map = BTreeMap::new();
    for &(from, to) in pairs {
        if !LISTED.contains(&from.into()) {
            return Err(format!("the {what} map renames {from}, which is outside {LISTED:?}"));
        }
        if let Some(other) = map.insert(from, to).filter(|&other| other != to) {
            return Err(format!("the {what} map renames {from} both to {other} and to {to}"));
        }
    }
    Ok(map)
}

/// What a value stands for, whether or not there is a renaming.
#[inline(always)]
pub(super) fn renamed(renaming: Option<HostRenaming<'_>>, value: u64) -> u64 {
    renaming.map_or(value, |renaming| renaming.apply(value))
}
