//! What each release promised to Rust programs. README.md has the rules.

mod ec0e515;
