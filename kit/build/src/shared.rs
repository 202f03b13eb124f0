//! Moves statics with marked names to shared memory.
//!
//! LLVM takes every static to be in global memory, and says so in each access that it can trace to
//! one. The device crate's macros hide their arrays' addresses from it. If a kernel names a shared
//! static itself, all its global accesses are made generic, which is right for either memory: a
//! global address is also a generic one.

/// In the name of a static whose address goes only to inline assembly.
const HIDDEN: &str = "TWINOPS_HIDDEN_ARRAY";
/// In the name of a static that a kernel uses as it would any other.
const NAMED: &str = "TWINOPS_SHARED_";

/// The part of a name that must survive renaming.
pub fn mark(name: &str) -> Option<&'static str> {
    [HIDDEN, NAMED].into_iter().find(|mark| name.contains(mark))
}

fn is_shared(text: &str) -> bool {
    mark(text).is_some()
}

/// `ptx` has one statement on each line, with no comments or padding.
pub fn place(ptx: &str) -> String {
    if !is_shared(ptx) {
        return ptx.into();
    }
    let must_be_generic = ptx.contains(NAMED);
    let rewrite = |line: &str| match (line.starts_with('.'), is_shared(line)) {
        (true, true) if line.starts_with(".global") => {
            // Shared memory cannot be initialised.
            let declaration = line.split([';', '=']).next().unwrap_or(line).trim_end();
            format!("{};", declaration.replacen(".global", ".shared", 1))
        }
        (true, _) => line.into(),
        (_, true) => [
            (".global.nc.", ".shared."),
            (".global.", ".shared."),
            ("mov.b64 ", "cvta.shared.u64 "),
        ]
        .iter()
        .fold(line.into(), |line: String, (old, new)| line.replace(old, new)),
        _ if line.contains("cvta.") => line.replace("cvta.global.", "mov."),
        _ if must_be_generic => line.replace(".global.nc.", ".").replace(".global.", "."),
        _ => line.into(),
    };
    ptx.lines().map(|line| rewrite(line) + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::place;

    #[test]
    fn a_hidden_array_leaves_other_accesses_alone() {
        let load = "ld.global.u32 %r2,[%rd1];\n";
        let placed = place(&format!(".global .b8 TWINOPS_HIDDEN_ARRAY[8] = {{0,1}};\n{load}"));
        assert_eq!(placed, format!(".shared .b8 TWINOPS_HIDDEN_ARRAY[8];\n{load}"));
    }

    #[test]
    fn a_static_that_is_named_makes_accesses_generic() {
        let (before, after): (String, String) = [
            (".global .b8 table[1] = {1};\n", ".global .b8 table[1] = {1};\n"),
            ("mov.b64 %rd1,TWINOPS_SHARED_A;\n", "cvta.shared.u64 %rd1,TWINOPS_SHARED_A;\n"),
            ("cvta.global.u64 %rd2,%rd1;\n", "mov.u64 %rd2,%rd1;\n"),
            ("cvta.to.global.u64 %rd4,%rd3;\n", "cvta.to.global.u64 %rd4,%rd3;\n"),
            ("ld.global.nc.b32 %r1,[%rd2];\n", "ld.b32 %r1,[%rd2];\n"),
            ("st.global.b32 [TWINOPS_SHARED_A+4],1;\n", "st.shared.b32 [TWINOPS_SHARED_A+4],1;\n"),
        ]
        .into_iter()
        .unzip();
        assert_eq!(place(&before), after);
    }
}
