//! The words in a line of PTX.

pub fn code(line: &str) -> &str {
    line.split_once("//").map_or(line, |(code, _comment)| code)
}

pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !(c.is_ascii_alphanumeric() || "_$.%".contains(c)))
        .filter(|w| !w.is_empty())
}
