//! The tensors or columns of a file, for a message.

use crate::output::terminal::one_line;

const ALL_UP_TO: usize = 12;
const NEAREST: usize = 5;

/// The `line` of each name. Of many, only those nearest to the `wanted` one, or else the first.
pub fn listing(names: &[&str], wanted: Option<&str>, line: impl Fn(usize) -> String) -> String {
    let mut shown = Vec::from_iter(0..names.len());
    if let Some(wanted) = wanted.filter(|_| names.len() > ALL_UP_TO).map(str::to_lowercase) {
        shown.sort_by_cached_key(|&index| {
            let name = names[index].to_lowercase();
            (!name.contains(&wanted), strsim::osa_distance(&name, &wanted))
        });
        shown.truncate(NEAREST);
    }
    shown.truncate(ALL_UP_TO);
    let rest = match names.len() - shown.len() {
        0 => None,
        more if wanted.is_some() => Some(format!("and {more} more that are less like it")),
        more => Some(format!("and {more} more")),
    };
    let lines = shown.into_iter().map(line).chain(rest);
    lines.map(|line| format!("\n  {}", one_line(line))).collect()
}
