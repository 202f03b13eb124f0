//! Rows of two tables are paired by their order. Ids beside them may show that this is wrong.

use super::super::array::{Array, Storage};
use super::cell::{Number, class_name};
use super::rows::{Rows, decoded};
use super::sample::Row;
use crate::output::terminal::{note, one_line};
use bstr::ByteSlice;
use std::collections::HashSet;
use std::fs::File;

const ID_WORDS: [&str; 9] =
    ["id", "idx", "index", "key", "uuid", "file", "filename", "path", "image"];

/// The columns that may identify a row, with their headers. Those are named so, or
/// never repeat and are first or text.
pub fn id_columns(header: Option<&Row>, data: &[Row]) -> Vec<(usize, String)> {
    let id = |column: usize| {
        let name = header
            .and_then(|row| row.cells.get(column).map(|_| row.name(column)))
            .unwrap_or_default();
        let cells = || data.iter().filter_map(|row| row.cells.get(column));
        let is_named = ID_WORDS.contains(&name.to_lowercase().rsplit(['_', ' ', '-', '.']).next()?)
            || name.ends_with("Id")
            || name.ends_with("ID");
        let is_fit =
            |cell: &String| Number::of(cell).is_none_or(|it| column == 0 && it.whole().is_some());
        let is_id = is_named
            || (cells().all(is_fit) && cells().collect::<HashSet<_>>().len() == data.len());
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
    let same = |id: &(usize, String)| {
        theirs.clone().find(|other| {
            other.1.eq_ignore_ascii_case(&id.1) && (other.0 == id.0 || !id.1.is_empty())
        })
    };
    let pairs: Vec<_> = ours.filter_map(|id| Some([id.0, same(id)?.0])).collect();
    if pairs.is_empty() || paths[0] == paths[1] {
        return None;
    }
    let open = |side: usize| {
        Some(Rows::new(decoded(File::open(paths[side]).ok()?), layouts[side].dialect))
    };
    let mut rows = [open(0)?, open(1)?];
    loop {
        for (layout, rows) in layouts.iter().zip(&mut rows) {
            layout.next_cell(rows).ok()??;
        }
        for pair in &pairs {
            let [x, y] = [0, 1].map(|side| rows[side].cell(pair[side]).to_str_lossy());
            if x != y && class_name(&x) != class_name(&y) {
                let name = &layouts[0].ids.iter().find(|id| id.0 == pair[0])?.1;
                let column =
                    if name.is_empty() { (pair[0] + 1).to_string() } else { format!("{name:?}") };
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
}
