//! A table that renames labels, or gives the class of each colour.

use super::mask::Colours;
use super::names::class_named;
use super::table::{self, Number, Rows};
use crate::output::terminal::{note, one_line};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::path::Path;

const MAX_ROWS: usize = 1 << 20;
const FORMS: &str = "a row is a label or a colour, and then its class: \
                     7,0 or #804080,0 or 128,64,128,0; or head two columns \"from\" and \"to\"";
/// Words of headers, from those that surely mean the old label to those that surely mean the new.
const HEADS: [&[&str]; 4] = [
    &["old", "source", "src", "orig"],
    &["id", "label"],
    &["class"],
    &["new", "target", "train", "dst"],
];

#[derive(Default)]
pub struct LabelMap(BTreeMap<Old, i32>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Old {
    Label(i64),
    Colour([u8; 3]),
}

impl LabelMap {
    /// A class may be given by one of the `names`.
    pub fn read(path: &Path, names: &[String]) -> Result<Self> {
        let (mut map, file) = (Self::default(), one_line(path.display()));
        let mut are_hex = true;
        let mut read = || {
            super::check_is_file(path)?;
            let Some(mut classes) = named_column(path, "from").and(named_column(path, "to")) else {
                check_direction(path)?;
                // A mistyped label is no header either.
                let is_data = |cell: &str| {
                    Old::of(cell).is_some() || cell.starts_with(|c: char| c.is_ascii_digit())
                };
                return table::for_each_cell(path, Some("1"), is_data, |old, row| {
                    are_hex &= is_hex_colour(old);
                    map.add(&row.texts()[..row.filled()], names)
                });
            };
            let add = |old: &str, _: &Rows| {
                are_hex &= is_hex_colour(old);
                map.add(&[old.into(), classes.next().unwrap_or_default()], names)
            };
            table::for_each_cell(path, Some("from"), |_| false, add)
        };
        read().with_context(|| file.clone())?.into_iter().for_each(note);
        ensure!(!map.0.is_empty(), "{file}: the map has no rows");
        if are_hex {
            note(format_args!(
                "{file}: its labels are read as numbers; if they are colours, put # before each"
            ));
        }
        Ok(map)
    }

    fn add(&mut self, cells: &[String], names: &[String]) -> Result<()> {
        let (old, class) = parse(cells, names)?;
        ensure!(self.0.len() < MAX_ROWS, "the map is past the limit of {MAX_ROWS} rows");
        let is_colour = |old: &Old| matches!(old, Old::Colour(_));
        let is_alike = self.0.keys().next().is_none_or(|other| is_colour(other) == is_colour(&old));
        ensure!(is_alike, "the map has both labels and colours");
        match self.0.insert(old, class) {
            Some(other) if other != class => {
                bail!("this row gives the class {class}, but an earlier one gives {other}")
            }
            _ => Ok(()),
        }
    }

    /// The classes that it gives.
    pub fn classes(&self) -> impl Iterator<Item = i64> {
        self.0.values().map(|&class| class.into())
    }

    /// None, if it is from colours.
    pub fn pairs(&self) -> Vec<(i64, i64)> {
        let pair = |(old, &class): (&Old, &i32)| match *old {
            Old::Label(label) => Some((label, class.into())),
            Old::Colour(_) => None,
        };
        self.0.iter().filter_map(pair).collect()
    }

    pub fn colours(&self) -> Option<Colours> {
        let pair = |(old, &class): (&Old, &i32)| match *old {
            Old::Colour(colour) => Some((colour, class)),
            Old::Label(_) => None,
        };
        let classes = self.0.iter().map(pair).collect::<Option<_>>()?;
        (!self.0.is_empty()).then(|| Colours::new(classes))
    }
}

/// Refuses headers such as `new,old`, by which the map seems to run from right to left.
fn check_direction(path: &Path) -> Result<()> {
    let [Some(first), Some(second)] = [1, 2].map(|number| table::header(path, number)) else {
        return Ok(());
    };
    let rank = |header: &str| {
        let has = |&rank: &usize| HEADS[rank].iter().any(|it| header.to_lowercase().contains(it));
        // The surest word counts, as in `old_class` and `train_id`.
        [0, 3, 2, 1].into_iter().find(has)
    };
    ensure!(
        rank(&first).zip(rank(&second)).is_none_or(|(first, second)| first <= second),
        "the map would rename {first:?} to {second:?}, which seems backwards; \
         head its columns \"from\" and \"to\""
    );
    Ok(())
}

/// The cells below that header, if the table has it.
fn named_column(path: &Path, header: &str) -> Option<impl Iterator<Item = String> + use<>> {
    let mut cells = Vec::new();
    let keep = |cell: &str, _: &Rows| {
        cells.extend((cells.len() <= MAX_ROWS).then(|| cell.to_owned()));
        Ok(())
    };
    table::for_each_cell(path, Some(header), |_| false, keep).ok().map(|_| cells.into_iter())
}

fn parse(cells: &[String], names: &[String]) -> Result<(Old, i32)> {
    let (old, new) = match cells {
        [old, new] => (old.clone(), &new[..]),
        [red, green, blue, new] => (format!("{red} {green} {blue}"), &new[..]),
        // As a table, `128 64 128,0` is three numbers, the last with a decimal comma.
        [red, green, rest] if let Some((blue, new)) = rest.split_once(',') => {
            (format!("{red} {green} {blue}"), new)
        }
        _ => bail!("the row's cells number {}, but {FORMS}", cells.len()),
    };
    let old = Old::of(&old).with_context(|| format!("{old:?} is no label or colour; {FORMS}"))?;
    let class = match whole(new) {
        Some(class) => class.try_into().ok(),
        None => class_named(names, new)?.map(|class| class as i32),
    };
    Ok((old, class.with_context(|| format!("{new:?} is no class number, nor one of --names"))?))
}

fn whole(text: &str) -> Option<i64> {
    Number::of(text)?.whole()
}

fn is_hex_colour(text: &str) -> bool {
    text.len() == 6 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

impl Old {
    /// A number, `#RRGGBB`, or three levels with anything but digits around them.
    fn of(cell: &str) -> Option<Self> {
        if let Some(hex) = cell.strip_prefix('#') {
            let [_, rgb @ ..] =
                u32::from_str_radix(hex, 16).ok().filter(|_| is_hex_colour(hex))?.to_be_bytes();
            return Some(Self::Colour(rgb));
        }
        let level = |text| whole(text)?.try_into().ok();
        let levels = cell.split([' ', ',', '(', ')', '[', ']']).filter(|text| !text.is_empty());
        let colour = || levels.map(level).collect::<Option<Vec<u8>>>()?.try_into().ok();
        whole(cell).map(Self::Label).or_else(|| colour().map(Self::Colour))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &[u8]) -> Result<LabelMap> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        LabelMap::read(file.path(), &["road".into()])
    }

    #[test]
    fn random_maps_read_back_in_any_spelling() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let [form, delimiter, header, end] = [6, 4, 2, 2].map(|count| random.usize(..count));
            let (gap, end) = ([",", ";", "\t", ", "][delimiter], ["\n", "\r\n"][end]);
            let heads = if form == 5 { &["r", "g", "b", "to"][..] } else { &["from", "to"] };
            let (mut text, mut expected) =
                ((heads.join(gap) + end).repeat(header), BTreeMap::new());
            for row in 0..random.u8(2..9) {
                let (rgb @ [r, g, b], class) =
                    ([row, random.u8(..), random.u8(..)], random.i32(-1..300));
                let label = i64::from(row) * 50 - 100;
                text += &match form {
                    0 => label.to_string(),
                    1 => format!("{label}.0"),
                    2 => format!("#{r:02x}{g:02X}{b:02x}"),
                    3 => format!("\"({r}, {g}, {b})\""),
                    4 => format!("{r} {g} {b}"),
                    _ => format!("{r}{gap}{g}{gap}{b}"),
                };
                text += &format!("{gap}{class}{end}");
                expected.insert(if form < 2 { Old::Label(label) } else { Old::Colour(rgb) }, class);
            }
            let found = read(text.as_bytes()).map_err(|error| format!("{error:#}"));
            assert_eq!(found.map(|map| map.0), Ok(expected), "{text}");
        }
    }

    #[test]
    fn any_text_is_a_map_or_an_error() {
        let words = [
            "1", "-7", "256", "1e30", "#", "#00ff7f", "road", "\u{e9}", "\"", "(", ",", ",", ";",
            " ", "\n", "\n", "\r",
        ];
        let (mut random, mut maps) = (fastrand::Rng::with_seed(2), 0);
        for _ in 0..2000 {
            let text: String =
                (0..random.usize(..9)).map(|_| words[random.usize(..words.len())]).collect();
            if let Ok(map) = read(text.as_bytes()) {
                assert!(map.pairs().is_empty() == map.colours().is_some(), "{text:?}");
                maps += 1;
            }
        }
        assert!(maps > 0);
    }
}
