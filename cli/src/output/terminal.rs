//! The only way to stdout and stderr. Whatever a file or a name holds, it arrives as plain text.

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::sync::{Mutex, PoisonError};

/// The characters in a line, if stdout is a terminal.
pub fn width() -> Option<usize> {
    console::Term::stdout().size_checked().map(|(_, columns)| columns.into())
}

/// Prints a line on stdout.
pub fn print(text: impl Display) -> Result<()> {
    to_stdout(|stdout| writeln!(stdout, "{}", harmless(text)))
}

/// Prints a line of JSON on stdout.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    to_stdout(|stdout| {
        value.serialize(&mut Serializer::with_formatter(&mut *stdout, HarmlessJson))?;
        writeln!(stdout)
    })
}

/// A reader that has gone is no error, and changes no exit status.
fn to_stdout(write: impl FnOnce(&mut BufWriter<io::Stdout>) -> io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::new(io::stdout());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

/// Prints a line on stderr.
pub fn complain(text: impl Display) {
    // There is nowhere left to report a failure.
    let _ = writeln!(io::stderr(), "{}", harmless(text));
}

/// Prints a remark on stderr, but only once: two columns of one table give the same remarks.
pub fn note(text: impl Display) {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if GIVEN.lock().unwrap_or_else(PoisonError::into_inner).insert(text.to_string()) {
        complain(format_args!("note: {text}"));
    }
}

/// For text from outside, which could otherwise pass for further lines of ours.
pub fn one_line(text: impl Display) -> String {
    harmless(text).replace('\n', "\\n")
}

/// Control characters, other than the newline; those that reorder text; and those that XML forbids.
fn is_harmful(c: char) -> bool {
    let is_special =
        matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
    is_special || (c.is_control() && c != '\n')
}

fn harmless(text: impl Display) -> String {
    let mut plain = String::new();
    for c in text.to_string().chars() {
        if is_harmful(c) {
            plain.extend(c.escape_default());
        } else {
            plain.push(c);
        }
    }
    plain
}

/// JSON itself escapes only the characters below a space.
struct HarmlessJson;

impl Formatter for HarmlessJson {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        to: &mut W,
        text: &str,
    ) -> io::Result<()> {
        text.chars().try_for_each(|c| match is_harmful(c) {
            true => write!(to, "\\u{:04x}", u32::from(c)),
            false => write!(to, "{c}"),
        })
    }
}
