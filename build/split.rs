//! Cuts rustc's one assembly file into a module for each kernel, so that a first call waits for the
//! driver to compile only the kernels that it launches.

use std::collections::HashMap;

/// Declares the array that `device::Shared` points into.
const SHARED_MEMORY: &str = ".extern .shared .align 16 .b8 block_memory[];";
/// What `device::launch_bounds` leaves in a kernel's body.
const BOUNDS_NOTE: &str = "// launch_bounds ";
/// What an instruction that needs a newer card leaves there, and the header that it then gets.
const SM_80_NOTE: &str = "// needs sm_80";
const SM_80_HEADER: &str = ".version 7.1\n.target sm_80\n.address_size 64";
/// Shorter names for registers, which are a seventh of the text. Longer prefixes come first.
const REGISTER_NAMES: [(&str, &str); 4] = [("%rd", "d"), ("%rs", "h"), ("%r", "r"), ("%p", "p")];
const REGISTERS_PER_MULTIPROCESSOR: u32 = 65_536;

/// A kernel, a function or a constant.
struct Item<'a> {
    name: &'a str,
    lines: Vec<&'a str>,
}

impl Item<'_> {
    fn is_kernel(&self) -> bool {
        self.lines[0].contains(".entry")
    }
}

fn code(line: &str) -> &str {
    line.split_once("//").map_or(line, |(code, _comment)| code)
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !(c.is_ascii_alphanumeric() || "_$.%".contains(c)))
        .filter(|w| !w.is_empty())
}

/// The header's lines, and the definitions in their order.
fn parse(assembly: &str) -> (Vec<&str>, Vec<Item<'_>>) {
    let (mut header, mut items) = (Vec::new(), Vec::<Item>::new());
    for line in assembly.lines() {
        if [".version", ".target", ".address_size"].iter().any(|start| line.starts_with(start)) {
            header.push(line);
        } else if line.starts_with('.') && line != ".noreturn" {
            let is_name = |word: &&str| word.starts_with(|c: char| c.is_alphabetic() || c == '_');
            let name = words(line).filter(is_name).find(|&word| word != "func_retval0");
            items.push(Item { name: name.unwrap_or_default(), lines: vec![line] });
        } else if let Some(item) = items.last_mut() {
            item.lines.push(line);
        }
    }
    // Forward declarations go, as `needs` puts every function before its callers.
    items.retain(|item| item.lines.iter().any(|line| line.contains('{')));
    (header, items)
}

/// Adds `item` to `order`, after all that it refers to.
fn needs<'a>(item: &'a Item<'a>, all: &HashMap<&str, &'a Item<'a>>, order: &mut Vec<&'a Item<'a>>) {
    for used in
        item.lines.iter().flat_map(|line| words(code(line))).filter_map(|word| all.get(word))
    {
        if used.name != item.name && !order.iter().any(|done| done.name == used.name) {
            needs(used, all, order);
        }
    }
    order.push(item);
}

/// The directives that the kernel's note asks for.
fn bounds(kernel: &Item<'_>) -> Option<String> {
    let note = kernel.lines.iter().find_map(|line| line.trim().strip_prefix(BOUNDS_NOTE))?;
    let (threads, resident) = note.split_once(' ')?;
    let threads = threads.parse::<u32>().ok()? * resident.parse::<u32>().ok()?;
    Some(format!(".maxnreg {}", (REGISTERS_PER_MULTIPROCESSOR / threads / 8 * 8).min(255)))
}

/// An item without comments, padding, or the numbers in its labels that count the items before it.
fn tidy(item: &Item<'_>, text: &mut String) {
    for line in &item.lines {
        let mut parts = code(line).split("$L__BB");
        let mut line = parts.next().unwrap_or_default().to_owned();
        parts.for_each(|label| {
            line.extend(["$L", label.trim_start_matches(|c: char| c.is_ascii_digit())])
        });
        if !line.trim().is_empty() {
            text.extend([
                &line.split_whitespace().collect::<Vec<_>>().join(" ").replace(", ", ","),
                "\n",
            ]);
        }
    }
}

/// Each kernel's name and module.
pub fn modules(assembly: &str) -> Result<Vec<(String, String)>, String> {
    let (header, items) = parse(assembly);
    let by_name = items.iter().map(|item| (item.name, item)).collect();
    let module = |kernel| {
        let mut order = Vec::new();
        needs(kernel, &by_name, &mut order);
        let is_newer =
            order.iter().flat_map(|item| &item.lines).any(|line| line.trim() == SM_80_NOTE);
        let header = if is_newer { SM_80_HEADER.into() } else { header.join("\n") };
        let mut text = format!(
            "// Generated from kernels-gpu by `cargo xtask ptx`.\n{header}\n{SHARED_MEMORY}\n"
        );
        order[..order.len() - 1].iter().for_each(|item| tidy(item, &mut text));
        let mut entry = String::new();
        tidy(kernel, &mut entry);
        let bounds =
            bounds(kernel).ok_or(format!("{} was not declared with kernels!", kernel.name))?;
        text += &entry.replacen("\n{\n", &format!("\n{bounds}\n{{\n"), 1);
        // Mangled names hold hashes that change with any edit, and would churn the committed files.
        for (number, helper) in order[..order.len() - 1].iter().enumerate() {
            text = rename(&text, helper.name, &format!("helper_{number}"));
        }
        let text = REGISTER_NAMES.iter().fold(text, |text, (old, new)| text.replace(old, new));
        Ok((kernel.name.to_owned(), text.replace(&format!("{}_param_0", kernel.name), "args")))
    };
    items.iter().filter(|item| item.is_kernel()).map(module).collect()
}

/// Replaces `old`, but not where it only starts the name of another numbered constant.
fn rename(text: &str, old: &str, new: &str) -> String {
    let mut parts = text.split(old);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, rest| {
        text + if rest.starts_with(|c: char| c.is_ascii_alphanumeric()) { old } else { new } + rest
    })
}
