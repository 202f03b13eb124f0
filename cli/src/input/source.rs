//! `FILE` or `FILE:NAME`, where either part may hold colons.

use bstr::ByteSlice;
use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

pub struct Source<'a> {
    pub path: &'a Path,
    pub name: Option<Cow<'a, str>>,
}

impl<'a> Source<'a> {
    /// The longest path that exists wins. If none does, the whole argument is the path.
    pub fn of(argument: &'a OsStr) -> Self {
        let whole = Self { path: Path::new(argument), name: None };
        if whole.path.exists() {
            return whole;
        }
        let bytes = argument.as_encoded_bytes();
        let split_at = |colon: usize| {
            let path = bytes[..colon].to_path().ok().filter(|path| path.exists())?;
            Some(Self { path, name: Some(bytes[colon + 1..].to_str_lossy()) })
        };
        bytes.rfind_iter(":").find_map(split_at).unwrap_or(whole)
    }
}
