//! Making a failing case small enough to read.

use crate::call::{Call, Op, Output};
use crate::case::{Failure, Outcome};
use crate::compare::Difference;
use crate::differential::answered;
use crate::placement::Placement;
use std::ops::Range;

/// The work that shrinking may take, in calls the size of the original.
const EFFORT: usize = 200;
/// What a call costs whatever its size, in elements.
const OVERHEAD: usize = 200;
/// The least work allowed, in elements.
const LEAST_BUDGET: usize = 500_000;

/// A simpler case that `run` gets wrong in the same way. Each candidate gets its answer from the
/// twin, so a change that makes the call invalid is harmless: both sides refuse it, and it passes.
pub(crate) fn shrink(
    mut failure: Failure,
    run: impl Fn(&Call) -> Result<Outcome, Difference>,
) -> Failure {
    let mut budget = (EFFORT * cost(&failure.case.call)).max(LEAST_BUDGET);
    let mut improved = true;
    while std::mem::take(&mut improved) {
        let mut next = 0;
        while let Some(change) = changes(&failure.case.call).get(next) {
            let call = change.applied_to(&failure.case.call);
            let Some(left) = budget.checked_sub(cost(&call)) else { return failure };
            budget = left;
            let case = answered(failure.case.name.clone(), call);
            match case.judge(run(&case.call)) {
                Err(simpler) if simpler.difference.aspect == failure.difference.aspect => {
                    (failure, improved) = (*simpler, true);
                }
                _ => next += 1,
            }
        }
    }
    failure
}

fn cost(call: &Call) -> usize {
    let inputs = call.inputs.iter().map(|input| input.array.bits.len()).sum::<usize>();
    OVERHEAD + inputs + call.result_shape().iter().product::<usize>()
}

/// Each makes a call strictly simpler, so shrinking ends.
enum Change {
    CheckAtOnce,
    NewOutput,
    DropWeights,
    Op(Op),
    /// Replaces one of [`Call::placements`].
    Place(usize, Placement),
    /// Keeps a range of some axes, each given as an input and an axis of it.
    Cut(Vec<(usize, usize)>, Range<usize>),
    /// Zeroes a range of an input's elements.
    Zero(usize, Range<usize>),
}

impl Change {
    fn applied_to(&self, call: &Call) -> Call {
        let mut call = call.clone();
        match self {
            Self::CheckAtOnce => call.deferred = false,
            Self::NewOutput => call.output = Output::New,
            Self::DropWeights => call.inputs.truncate(2),
            Self::Op(op) => call.op = *op,
            Self::Place(index, simpler) => {
                call.placements().nth(*index).expect("listed from this call").clone_from(simpler);
            }
            Self::Cut(axes, kept) => {
                axes.iter().for_each(|&(input, axis)| call.inputs[input].array.cut(axis, kept));
            }
            Self::Zero(input, range) => call.inputs[*input].array.bits[range.clone()].fill(0),
        }
        call
    }
}

/// The changes worth trying, the boldest first.
fn changes(call: &Call) -> Vec<Change> {
    let mut changes = Vec::new();
    changes.extend(call.deferred.then_some(Change::CheckAtOnce));
    changes.extend((call.output != Output::New).then_some(Change::NewOutput));
    changes.extend((call.inputs.len() > 2).then_some(Change::DropWeights));
    for (index, placement) in call.clone().placements().enumerate() {
        changes.extend(simpler_placements(placement).map(|simpler| Change::Place(index, simpler)));
    }
    for divisor in [2, 8, 64, usize::MAX] {
        let lessened = |count: usize| (count > 1).then(|| count - (count / divisor).max(1));
        for axes in axis_groups(call) {
            let len = call.inputs[axes[0].0].array.shape[axes[0].1];
            for kept in lessened(len).into_iter().flat_map(|kept| [0..kept, len - kept..len]) {
                changes.push(Change::Cut(axes.clone(), kept));
            }
        }
        let mut op = call.op;
        let count = match &mut op {
            Op::Histogram(binning) => Some(&mut binning.bins),
            Op::Confusion(classes) => classes.count.as_mut(),
            _ => None,
        };
        if let Some(count) = count
            && let Some(fewer) = lessened(*count)
        {
            *count = fewer;
            changes.push(Change::Op(op));
        }
    }
    for parts in [1, 2, 8, 32] {
        // A broadcast axis must stay constant.
        let free = call.inputs.iter().enumerate().filter(|(_, i)| !i.placement.steps.contains(&0));
        for (index, input) in free {
            let (bits, len) = (&input.array.bits, input.array.bits.len());
            let ranges = (0..parts).map(|part| part * len / parts..(part + 1) * len / parts);
            let ranges = ranges.filter(|range| bits[range.clone()].iter().any(|&bits| bits != 0));
            changes.extend(ranges.map(|range| Change::Zero(index, range)));
        }
    }
    changes
}

fn simpler_placements(placement: &Placement) -> impl Iterator<Item = Placement> {
    let simpler = [
        Placement::default(),
        Placement { offset: 0, ..placement.clone() },
        Placement { order: Vec::new(), ..placement.clone() },
        Placement { steps: Vec::new(), ..placement.clone() },
        Placement { padding: Vec::new(), ..placement.clone() },
    ];
    simpler.into_iter().filter(move |simpler| simpler != placement)
}

/// Sets of equally long axes that may have to be cut together: those that line up from the right,
/// as in a broadcast, those that line up from the left, as batch axes do, and each on its own.
fn axis_groups(call: &Call) -> Vec<Vec<(usize, usize)>> {
    let shape = |input: usize| &call.inputs[input].array.shape;
    let axes_of = |input| (0..shape(input).len()).map(move |axis| (input, axis));
    let axes: Vec<_> = (0..call.inputs.len()).flat_map(axes_of).collect();
    let mut groups = Vec::new();
    for alignment in 0..3 {
        let key = |(input, axis): (usize, usize)| {
            let places = [(0, shape(input).len() - axis), (0, axis), (input, axis)];
            (shape(input)[axis], places[alignment])
        };
        for &axis in &axes {
            let group: Vec<_> = axes.iter().copied().filter(|&a| key(a) == key(axis)).collect();
            if !groups.contains(&group) {
                groups.push(group);
            }
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Case, RandomCases, run::run};
    use twinops::Device;

    /// The twin, but for the last element of a result when `is_faulty` holds.
    fn faulty(is_faulty: fn(&Call) -> bool) -> impl Fn(&Call) -> Result<Outcome, Difference> {
        move |call| {
            let mut outcome = run(call, &Device::cpu())?;
            let ints = outcome.as_mut().ok().filter(|answer| !answer.result.dtype.is_float());
            if let Some(last) = ints.and_then(|answer| answer.result.bits.last_mut()) {
                *last ^= u64::from(is_faulty(call));
            }
            Ok(outcome)
        }
    }

    /// The first random cases that meet the fault, shrunk, written and read back.
    fn shrunk(is_faulty: fn(&Call) -> bool) -> Vec<Call> {
        let (cases, run) = (RandomCases { seed: 1, most_elements: 5000 }, faulty(is_faulty));
        let failures = (0..5000).map(|i| cases.case(i)).filter_map(|c| c.judge(run(&c.call)).err());
        let replayed = failures.take(8).map(|failure| {
            let failure = shrink(*failure, &run);
            let case: Case = failure.case.to_string().parse().unwrap();
            assert_eq!(case.judge(run(&case.call)).unwrap_err().to_string(), failure.to_string());
            case.replay(&Device::cpu()).unwrap();
            case.call
        });
        let calls: Vec<_> = replayed.collect();
        assert_eq!(calls.len(), 8);
        calls
    }

    #[test]
    fn a_fault_past_a_length_shrinks_to_that_length() {
        let is_faulty = |call: &Call| {
            matches!(call.op, Op::Hamming) && call.inputs[0].array.shape.last() > Some(&100)
        };
        for mut call in shrunk(is_faulty) {
            assert!(call.inputs.iter().all(|input| input.array.bits == [0; 101]), "{call:?}");
            assert!(call.placements().all(|placement| *placement == Placement::default()));
            assert!(call.output == Output::New && !call.deferred);
        }
    }

    #[test]
    fn a_fault_in_misaligned_input_keeps_only_the_offset() {
        let is_faulty = |call: &Call| {
            matches!(call.op, Op::Broadcast(_)) && call.inputs[0].placement.offset % 2 == 1
        };
        for call in shrunk(is_faulty) {
            let offset = call.inputs[0].placement.offset;
            assert_eq!(call.inputs[0].placement, Placement { offset, ..Placement::default() });
            assert!(call.inputs.iter().all(|input| input.array.bits.len() == 1), "{call:?}");
        }
    }

    #[test]
    fn a_fault_past_a_number_of_bins_shrinks_to_that_number() {
        for call in shrunk(|call| matches!(call.op, Op::Histogram(binning) if binning.bins > 50)) {
            assert_eq!(call.result_shape(), [51]);
            assert!(call.inputs[0].array.bits.len() <= 1, "{call:?}");
        }
    }
}
