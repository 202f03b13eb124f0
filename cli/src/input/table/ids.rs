//! Rows of two tables are paired by their order. Ids beside them may show that this is wrong.

use super::super::array::{Array, Storage};
use super::cell::{Number, class_name};
use super::sample::Row;
use crate::output::terminal::{note, one_line};
use bstr::ByteSlice;
use std::collections::HashSet;

const ID_WORDS: [&str; 9] =
    ["id", "idx", "index", "key", "uuid", "file", "filename", "path", "image"];

pub fn is_id_name(name: &str) -> bool {
    let last_word = name.rsplit(['_', ' ', '-', '.']).next().unwrap_or(name).to_lowercase();
    ID_WORDS.contains(&last_word.as_str()) || name.ends_with("Id") || name.ends_with("ID")
}

/// The columns that may identify a row, with their headers. Those are named so, or
/// never repeat and are first or text.
pub fn id_columns(header: Option<&Row>, data: &[Row]) -> Vec<(usize, String)> {
    let id = |column: usize| {
        let name = header.filter(|row| column < row.cells.len()).map_or("", |row| row.name(column));
        let cells = || data.iter().filter_map(|row| row.cells.get(column));
        let is_fit = |cell| Number::of(cell).is_none_or(|it| column == 0 && it.whole().is_some());
        let is_unique = cells().collect::<HashSet<_>>().len() == data.len();
        let is_id = is_id_name(name) || (is_unique && cells().map(String::as_str).all(is_fit));
        is_id.then(|| (column, name.to_owned()))
    };
    (0..data.first().map_or(0, |row| row.cells.len())).filter_map(id).collect()
}

/// Notes the first row on which the ids of two files differ, if both are tables that have some.
pub fn note_unlike_ids(arrays: [&Array; 2]) -> Option<()> {
    let [Storage::Column(a), Storage::Column(b)] = arrays.map(|it| &it.storage) else {
        return None;
    };
    let (layouts, paths) = ([&a.layout, &b.layout], arrays.map(|array| &array.path));
    let [ours, theirs] = layouts.map(|it| it.ids.iter().filter(|id| id.0 != it.column));
    let pairs = ours.flat_map(|our| theirs.clone().map(move |their| [our, their]));
    let pairs: Vec<_> = pairs
        .filter(|[a, b]| a.1.eq_ignore_ascii_case(&b.1) && (a.0 == b.0 || !a.1.is_empty()))
        .collect();
    if pairs.is_empty() || paths[0] == paths[1] {
        return None;
    }
    let mut rows = [layouts[0].rows(paths[0]).ok()?, layouts[1].rows(paths[1]).ok()?];
    while layouts[0].advance(&mut rows[0]).ok()? && layouts[1].advance(&mut rows[1]).ok()? {
        for pair @ [(index, name), _] in &pairs {
            let [x, y] = [0, 1].map(|side| rows[side].cell(pair[side].0).to_str_lossy());
            if x != y && class_name(&x) != class_name(&y) {
                let column =
                    if name.is_empty() { (index + 1).to_string() } else { format!("{name:?}") };
                let [first, second] = [0, 1].map(|side| {
                    format!("line {} of {}", rows[side].line, one_line(paths[side].display()))
                });
                note(format_args!(
                    "rows are paired by their order, but the column {column} has {x:?} on {first} \
                     and {y:?} on {second}; sort both tables alike"
                ));
                return Some(());
            }
        }
    }
    None
}
