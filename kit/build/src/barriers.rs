//! Finds a block's barrier that has a copy in each arm of a divergent branch, which is undefined on a
//! card. The builder turns off the passes that are known to make such copies; this checks the result.
//!
//! Warp operations are not checked: from sm_70 on, lanes meet by their mask, wherever they are.

use crate::text::{code, words};
use std::collections::{HashMap, HashSet};

const THREAD_NUMBERS: [&str; 2] = ["%tid", "%laneid"];

struct Instruction<'a> {
    /// The predicate that it runs under.
    guard: Option<&'a str>,
    opcode: &'a str,
    operands: &'a str,
}

impl<'a> Instruction<'a> {
    fn parse(line: &'a str) -> Self {
        let first_word = |text: &'a str| text.trim().split_once(char::is_whitespace);
        let line = code(line).trim().trim_end_matches(';');
        let (guard, rest) = match first_word(line) {
            Some((guard, rest)) if line.starts_with('@') => (words(guard).next(), rest.trim()),
            _ => (None, line),
        };
        let (opcode, operands) = first_word(rest).unwrap_or((rest, ""));
        Self { guard, opcode, operands: operands.trim() }
    }

    fn is(&self, name: &str) -> bool {
        self.opcode.split('.').next() == Some(name)
    }

    fn is_barrier(&self) -> bool {
        (self.is("bar") || self.is("barrier")) && !self.opcode.contains(".warp")
    }

    /// The text of the registers that it writes, and of those that it reads.
    fn flow(&self) -> Option<(&'a str, &'a str)> {
        match self.operands.chars().next()? {
            _ if self.is_barrier() => None,
            '%' => self.operands.split_once(','),
            '{' => self.operands.split_once('}'),
            _ => None,
        }
    }
}

/// The registers that are computed from a thread's number.
fn divergent_registers<'a>(body: &[Instruction<'a>]) -> HashSet<&'a str> {
    let register = |word: &'a str| word.split('.').next().unwrap_or(word);
    let mut divergent = HashSet::from(THREAD_NUMBERS);
    loop {
        let known = divergent.len();
        for (written, read) in body.iter().filter_map(Instruction::flow) {
            if words(read).any(|word| divergent.contains(register(word))) {
                divergent.extend(words(written));
            }
        }
        if divergent.len() == known {
            return divergent;
        }
    }
}

/// Where each instruction can lead. A thread that panics leads nowhere.
struct Paths(Vec<Vec<usize>>);

impl Paths {
    fn of(body: &[Instruction<'_>]) -> Self {
        let labels = body.iter().zip(0..);
        let labels: HashMap<_, _> =
            labels.filter_map(|(line, at)| Some((line.opcode.strip_suffix(':')?, at))).collect();
        let successors = |(at, line): (usize, &Instruction<'_>)| {
            let leaves = ["bra", "brx", "ret", "exit", "trap"].iter().any(|name| line.is(name));
            let next = (at + 1 < body.len() && (line.guard.is_some() || !leaves)).then_some(at + 1);
            next.into_iter().chain(labels.get(line.operands).copied()).collect()
        };
        Self(body.iter().enumerate().map(successors).collect())
    }

    /// The instructions at which paths from `start` first meet one that `stops` them.
    fn ends(&self, start: usize, stops: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut seen, mut pending, mut ends) =
            (vec![false; self.0.len()], vec![start], Vec::new());
        while let Some(at) = pending.pop() {
            match std::mem::replace(&mut seen[at], true) {
                true => (),
                false if stops(at) => ends.push(at),
                false => pending.extend(&self.0[at]),
            }
        }
        ends
    }
}

pub fn can_diverge(function: &[&str]) -> bool {
    let body: Vec<_> = function.iter().map(|line| Instruction::parse(line)).collect();
    let barriers: Vec<_> = body.iter().map(Instruction::is_barrier).collect();
    if barriers.iter().filter(|&&is_barrier| is_barrier).count() < 2 {
        return false;
    }
    let (divergent, paths) = (divergent_registers(&body), Paths::of(&body));
    let returns: Vec<_> = body.iter().map(|line| line.is("ret")).collect();
    let misses = |arm, others: &[usize]| {
        let ends = paths.ends(arm, |at| returns[at] || others.contains(&at));
        ends.into_iter().any(|at| returns[at])
    };
    body.iter().zip(&paths.0).any(|(line, arms)| match (line.guard, &arms[..]) {
        (Some(guard), &[left, right]) if divergent.contains(guard) => {
            let [lefts, rights] = [left, right].map(|arm| paths.ends(arm, |at| barriers[at]));
            let are_apart = !lefts.iter().any(|at| rights.contains(at));
            // An arm that must pass the other's barrier is a loop's, whose rounds may well be even.
            are_apart
                && lefts.len().min(rights.len()) > 0
                && misses(left, &rights)
                && misses(right, &lefts)
        }
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::can_diverge;

    fn diverges(source: &str, body: &str) -> bool {
        let text = format!("mov.u32 %r1, {source};|setp.lt.u32 %p1, %r1, 7;|{body}|ret;");
        can_diverge(&text.split('|').collect::<Vec<_>>())
    }

    const ONE_IN_EACH_ARM: &str = "@!%p1 bra $L1;|bar.sync 0;|bra.uni $L2;|$L1:|bar.sync 0;|$L2:";

    #[test]
    fn a_copy_in_each_arm_diverges_if_threads_choose() {
        assert!(diverges("%tid.x", ONE_IN_EACH_ARM));
        assert!(diverges("%tid.y", &format!("$L0:|{ONE_IN_EACH_ARM}|@%p9 bra $L0;")));
        assert!(!diverges("%ctaid.x", ONE_IN_EACH_ARM));
    }

    #[test]
    fn arms_that_meet_or_end_first_do_not() {
        assert!(!diverges(
            "%tid.x",
            "@%p1 bra $L1;|st.u32 [%rd1], 0;|$L1:|bar.sync 0;|bar.sync 0;"
        ));
        assert!(!diverges("%tid.x", "bar.sync 0;|@%p1 bra $L1;|exit;|$L1:|bar.sync 0;"));
        assert!(!diverges("%tid.x", "$L0:|bar.sync 0;|@%p1 bra $L0;|bar.sync 0;"));
    }
}
