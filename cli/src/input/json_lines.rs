//! JSON Lines: an object on each line, whose keys are a table's columns.

use super::listing::listing;
use super::table::MAX_ROW_BYTES;
use super::text::{self, Text};
use anyhow::{Context, Result, anyhow, bail, ensure};
use bstr::ByteSlice;
use csv::ByteRecord;
use serde_json::value::RawValue;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

/// The keys are those of the first lines.
const SAMPLE_LINES: usize = 200;

type Object<'a> = BTreeMap<String, &'a RawValue>;

pub fn is_one(path: &Path) -> bool {
    text::ends_in(path, &["jsonl", "ndjson"])
}

/// The key that `selector` names, or the only one; and then the others that are `wanted`.
pub fn keys(text: Text, selector: Option<&str>, wanted: fn(&str) -> bool) -> Result<Vec<String>> {
    let mut start = Vec::new();
    text.take(MAX_ROW_BYTES).read_to_end(&mut start)?;
    ensure!(
        (start.len() as u64) < MAX_ROW_BYTES || start.trim_ascii_start().contains(&b'\n'),
        "the first row is past the limit of {MAX_ROW_BYTES} bytes"
    );
    let mut lines = (1..).zip(start.lines()).filter(|(_, line)| !line.trim_ascii().is_empty());
    let (number, first) = lines.next().context("the file is empty")?;
    let mut objects = vec![parse(first).with_context(|| format!("line {number}"))?];
    // A fault further down is reported when its line is read.
    objects.extend(lines.take(SAMPLE_LINES).filter_map(|(_, line)| parse(line).ok()));

    let all: BTreeSet<_> = objects.iter().flat_map(Object::keys).map(String::as_str).collect();
    let all = Vec::from_iter(all);
    let listed = || listing(&all, selector, |index| all[index].into());
    let chosen = match (selector, &all[..]) {
        (Some(key), _) if objects.iter().any(|object| find(object, key).is_some()) => key,
        (Some(key), _) => bail!("there is no key {key:?}; the first lines have{}", listed()),
        (None, [only]) => only,
        (None, _) => bail!("choose a key with FILE:KEY; the first lines have{}", listed()),
    };
    let others = all.iter().copied().filter(|&key| key != chosen && wanted(key));
    Ok([chosen].into_iter().chain(others).map(String::from).collect())
}

/// The line's value for each key, as a table's cell. One that is null or absent is empty.
pub fn cells(line: &[u8], keys: &[String]) -> Result<ByteRecord> {
    let (object, mut cells) = (parse(line)?, ByteRecord::new());
    for key in keys {
        match find(&object, key).map_or("null", RawValue::get) {
            "null" => cells.push_field(b""),
            text if text.starts_with('"') => {
                cells.push_field(serde_json::from_str::<String>(text)?.as_bytes());
            }
            other => {
                let is_plain = !cells.is_empty() || !other.starts_with(['[', '{']);
                ensure!(
                    is_plain,
                    "{key:?} holds a list or an object; choose one value, by {key}.0 or {key}.KEY"
                );
                cells.push_field(other.as_bytes());
            }
        }
    }
    Ok(cells)
}

/// `a.b` is that key, or else `b` within `a`. `a.0` may be the first of the list `a`.
fn find<'a>(object: &Object<'a>, key: &str) -> Option<&'a RawValue> {
    object.get(key).copied().or_else(|| {
        let (outer, inner) = key.split_once('.')?;
        let within = object.get(outer)?.get();
        if within.starts_with('[') {
            let list: Vec<&RawValue> = serde_json::from_str(within).ok()?;
            return list.get(inner.parse::<usize>().ok()?).copied();
        }
        find(&serde_json::from_str(within).ok()?, inner)
    })
}

fn parse(line: &[u8]) -> Result<Object<'_>> {
    serde_json::from_slice(line).map_err(|error| {
        let (words, at) = (error.to_string(), error.column());
        // The parser knows of only the one line.
        let reason = words.rsplit_once(" at line ").map_or(&words[..], |(reason, _)| reason);
        let rest = line.get(at.saturating_sub(1)..).unwrap_or_default();
        let hint = match ["NaN", "Infinity"].iter().find(|word| rest.starts_with_str(word)) {
            Some(word) => format!("; JSON has no {word}, so write it in quotes, or as null"),
            None => String::new(),
        };
        anyhow!("not one JSON object: {reason} at byte {at}{hint}")
    })
}
