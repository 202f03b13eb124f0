//! Groups the accesses of a warp's lanes into requests, by the rule that
//! [`Profile`](super::Profile) states.
//!
//! Matching each lane's `n`-th execution of an access is not enough: a branch inside a loop would
//! pair one lane's first turn with another's second. The accesses made in step tell the turns apart.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// One access by one lane.
#[derive(Clone, Copy)]
pub struct Step {
    /// Numbered from 0.
    pub instruction: usize,
    pub address: u64,
}

/// Calls `request` with the instruction of each request, and its lanes in order with their addresses.
pub fn for_each(
    traces: &[Vec<Step>],
    instructions: usize,
    mut request: impl FnMut(usize, &[(u32, u64)]),
) {
    let in_step = made_in_step(traces, instructions);
    let mut requests = BTreeMap::<_, Vec<_>>::new();
    for (lane, trace) in (0..).zip(traces) {
        let (mut stretch, mut executions) = (0usize, vec![0usize; instructions]);
        for &Step { instruction, address } in trace {
            if in_step[instruction] {
                stretch += 1;
                executions.fill(0);
            }
            executions[instruction] += 1;
            let key = (stretch, instruction, executions[instruction]);
            requests.entry(key).or_default().push((lane, address));
        }
    }
    requests.iter().for_each(|(&(_, instruction, _), lanes)| request(instruction, lanes));
}

/// For each instruction, whether the lanes are taken to execute it together. A lane that makes no
/// access has no say.
fn made_in_step(traces: &[Vec<Step>], instructions: usize) -> Vec<bool> {
    let mut in_step = vec![false; instructions];
    let active: Vec<_> = traces.iter().filter(|trace| !trace.is_empty()).collect();
    let Some((first, others)) = active.split_first() else { return in_step };
    // Of two that disagree on their order, the rarer is the likelier to be in a branch.
    let mut candidates: Vec<_> = (0..instructions).collect();
    candidates.sort_by_cached_key(|&candidate| {
        let is_it = |step: &Step| step.instruction == candidate;
        (Reverse(first.iter().filter(|step| is_it(step)).count()), first.iter().position(is_it))
    });
    for candidate in candidates {
        in_step[candidate] = true;
        in_step[candidate] =
            others.iter().all(|other| among(other, &in_step).eq(among(first, &in_step)));
    }
    in_step
}

fn among(trace: &[Step], chosen: &[bool]) -> impl Iterator<Item = usize> {
    trace.iter().map(|step| step.instruction).filter(|&instruction| chosen[instruction])
}
