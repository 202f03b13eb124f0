//! A model in several .safetensors files, by its index or its folder.

use super::bundle::{Bundle, Entry};
use super::{ends_in, safetensors, text};
use crate::output::terminal::one_line;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{BufReader, Read};
use std::path::{Component, Path, PathBuf};

const MAX_INDEX_BYTES: u64 = 100_000_000;

#[derive(Deserialize)]
struct Index {
    /// The file of each tensor.
    weight_map: BTreeMap<String, PathBuf>,
}

/// The tensors that the index lists. A shard's others are left out.
pub fn open_index(path: &Path) -> Result<Bundle> {
    let text = BufReader::new(text::open(path)?.take(MAX_INDEX_BYTES));
    let Index { weight_map } = serde_json::from_reader(text).map_err(|error| {
        let error = one_line(error);
        anyhow::anyhow!("not the index of a model's .safetensors files, nor named .jsonl: {error}")
    })?;
    let mut entries = Vec::new();
    for shard in BTreeSet::from_iter(weight_map.values()) {
        let is_within = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        ensure!(shard.components().all(is_within), "the shard {shard:?} is outside the folder");
        let found = open_shard(&path.with_file_name(shard))?.into_iter();
        entries.extend(found.filter(|entry| weight_map.get(&entry.name) == Some(shard)));
    }
    let found: BTreeSet<_> = entries.iter().map(|entry| &entry.name).collect();
    if let Some((name, shard)) = weight_map.iter().find(|(name, _)| !found.contains(name)) {
        bail!("the index puts the tensor {name:?} in {shard:?}, which does not have it");
    }
    Ok(Bundle::new(entries))
}

/// The model among a folder's files, if it has one. Unless the folder `has_nothing_else` to read, it
/// must have an index, since masks may lie beside a checkpoint.
pub fn open_folder(paths: &[PathBuf], has_nothing_else: bool) -> Result<Option<Bundle>> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let is_index = |path: &&PathBuf| {
        let name = name(path);
        name.contains(".safetensors.index.") && name.ends_with(".json") && path.is_file()
    };
    match Vec::from_iter(paths.iter().filter(is_index))[..] {
        [index] => return open_index(index).map(Some).with_context(|| one_line(name(index))),
        [a, b, ..] => bail!("the folder has the indexes {:?} and {:?}; name one", name(a), name(b)),
        [] => {}
    }
    let shards = Vec::from_iter(paths.iter().filter(|path| ends_in(path, &["safetensors"])));
    if shards.is_empty() || !has_nothing_else {
        return Ok(None);
    }
    check_all_are_there(&shards.iter().map(|path| name(path)).collect::<Vec<_>>())?;
    let (mut entries, mut homes) = (Vec::new(), HashMap::new());
    for shard in shards {
        for entry in open_shard(shard)? {
            if let Some(other) = homes.insert(entry.name.clone(), shard) {
                let (tensor, a, b) = (&entry.name, name(other), name(shard));
                bail!("the tensor {tensor:?} is in both {a:?} and {b:?}; name one file");
            }
            entries.push(entry);
        }
    }
    Ok(Some(Bundle::new(entries)))
}

/// Refuses part of a series such as `model-00001-of-00004.safetensors`.
fn check_all_are_there(names: &[String]) -> Result<()> {
    let series = names.first().and_then(|name| name.rsplit_once("-of-"));
    let Some((_, ending)) = series else { return Ok(()) };
    let found = names.iter().filter(|name| name.ends_with(&format!("-of-{ending}"))).count();
    match ending.split('.').next().and_then(|count| count.parse::<usize>().ok()) {
        Some(count) if found < count => bail!("the folder has only {found} of {count} shards"),
        _ => Ok(()),
    }
}

fn open_shard(path: &Path) -> Result<Vec<Entry>> {
    let open = || super::check_is_file(path).and_then(|()| safetensors::open(path));
    Ok(open().with_context(|| format!("the shard {}", one_line(path.display())))?.0)
}
