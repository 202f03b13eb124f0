//! Which arrays of several inputs belong together.

use super::listing::listing;
use super::{Array, Input, note_unlike_ids};
use crate::output::terminal::note;
use anyhow::{Result, bail, ensure};
use std::collections::HashSet;
use std::ffi::OsString;

/// One array from each input: one group, or a group for each name that their files are paired by.
pub fn pair<'a>(inputs: &[&'a Input]) -> Result<Vec<Vec<&'a Array>>> {
    let first = inputs[0];
    for other in &inputs[1..] {
        check_kinds(first, other)?;
        [first, other].into_iter().try_for_each(check_twins)?;
        check_partners(first, other)?;
        check_partners(other, first)?;
        note_unlike_ids([&first.arrays[0], &other.arrays[0]]);
    }
    let group = |index| inputs.iter().map(|input| &input.arrays[index]).collect();
    Ok((0..first.arrays.len()).map(group).collect())
}

/// Leaves out the files that lack a partner in some other input.
pub fn keep_paired(inputs: &mut [&mut Input]) -> Result<()> {
    let mut shared = keys(inputs[0]);
    for other in &inputs[1..] {
        check_kinds(inputs[0], other)?;
        shared = &shared & &keys(other);
        ensure!(!shared.is_empty(), "no file has a partner: {}", examples(inputs[0], other));
    }
    for input in inputs {
        let all = input.arrays.len();
        input.arrays.retain(|array| shared.contains(&array.key));
        if let left_out @ 1.. = all - input.arrays.len() {
            note(format_args!(
                "{}: left out for want of a partner: {left_out} of {all} files",
                input.name
            ));
        }
    }
    Ok(())
}

/// Files that `pair` has found no partner for.
#[derive(Debug)]
pub struct Unpaired(String);

impl std::fmt::Display for Unpaired {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

fn keys(input: &Input) -> HashSet<OsString> {
    input.arrays.iter().map(|array| array.key.clone()).collect()
}

fn check_kinds(a: &Input, b: &Input) -> Result<()> {
    let (x, y) = (&a.name, &b.name);
    ensure!(
        a.is_folder == b.is_folder,
        "{x} and {y} must be two folders or two files, or patterns"
    );
    Ok(())
}

/// The arrays are in the order of their keys.
fn check_twins(input: &Input) -> Result<()> {
    match input.arrays.windows(2).find(|pair| pair[0].key == pair[1].key) {
        Some([a, b]) => {
            bail!("{} and {} have the same name, {:?}, to be paired by", a.name, b.name, a.key)
        }
        _ => Ok(()),
    }
}

fn check_partners(input: &Input, other: &Input) -> Result<()> {
    let partners = keys(other);
    let unpaired = input.arrays.iter().filter(|array| !partners.contains(&array.key));
    let names: Vec<_> = unpaired.map(|array| array.name.as_str()).collect();
    let Some((first, rest)) = names.split_first() else { return Ok(()) };
    let fault = format!("{first} has no file of the same name in {}", other.name);
    ensure!(
        names.len() < input.arrays.len(),
        "{fault}, nor has any other: {}",
        examples(input, other)
    );
    let nor = if rest.is_empty() { "" } else { ", nor have" };
    bail!(Unpaired(format!("{fault}{nor}{}", listing(rest, None, |index| rest[index].into()))))
}

fn examples(a: &Input, b: &Input) -> String {
    let [a, b] = [a, b].map(|it| format!("{} goes by {:?}", it.arrays[0].name, it.arrays[0].key));
    format!("{a}, and {b}; in a pattern, the last * must match just the part that partners share")
}
