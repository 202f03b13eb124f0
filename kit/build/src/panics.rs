//! A kernel stores its alarm in shared memory, and the panic handler loads it from there. A module
//! keeps that pair only if it has both.

const SLOT: &str = "[panic_alarm]";
/// `Module::can_panic` looks for this on the second line.
const NOTE: &str = "// can panic\n";
const DECLARATION: &str = ".shared .align 16 .b8 panic_alarm[16];\n";

/// A note for the top of the module, and its definitions. With no alarm to report to, a panic traps.
pub fn wired(definitions: &str, has_alarm: bool) -> (&'static str, String) {
    let uses = |opcode| move |line: &str| line.starts_with(opcode) && line.contains(SLOT);
    let (stores, loads) = (uses("st."), uses("ld."));
    if has_alarm && definitions.lines().any(stores) && definitions.lines().any(loads) {
        return (NOTE, format!("{DECLARATION}{definitions}"));
    }
    let lines = definitions.split_inclusive('\n').filter(|line| !stores(line));
    ("", lines.map(|line| if loads(line) { "trap;\n" } else { line }).collect())
}
