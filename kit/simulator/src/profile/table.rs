//! A profile as text.

use super::{Profile, ProfileRow};
use std::fmt;

const HEADINGS: [&str; 7] =
    ["kernel", "line", "requests", "sectors/request", "bank conflicts", "collisions", "idle lanes"];
/// The columns that hold names, and are aligned to the left.
const NAMES: usize = 2;

fn cells(row: &ProfileRow) -> [String; HEADINGS.len()] {
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
    [
        row.kernel.into(),
        format!("{}:{}", row.file, row.line),
        (row.global_requests + row.shared_requests).to_string(),
        or_dash(row.sectors_per_request().map(|mean| format!("{mean:.1}"))),
        or_dash((row.shared_requests > 0).then(|| row.bank_conflicts.to_string())),
        row.atomic_collisions.to_string(),
        row.idle_lanes.to_string(),
    ]
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut lines = vec![HEADINGS.map(String::from)];
        lines.extend(self.rows.iter().map(cells));
        let widths: [usize; HEADINGS.len()] = std::array::from_fn(|column| {
            lines.iter().map(|line| line[column].chars().count()).fold(0, usize::max)
        });
        for line in &lines {
            for (column, (cell, width)) in line.iter().zip(widths).enumerate() {
                match column {
                    0 => write!(f, "{cell:width$}"),
                    1..NAMES => write!(f, "  {cell:width$}"),
                    _ => write!(f, "  {cell:>width$}"),
                }?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
