//! Making a failing case small enough to read.

use crate::Arguments;
use crate::arguments::{Form, Input, Output};
use crate::call::Call;
use crate::case::{Case, Failure, Outcome};
use crate::compare::Difference;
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
    run: &dyn Fn(&Call) -> Result<Outcome, Difference>,
) -> Failure {
    let mut budget = (EFFORT * cost(&failure.case.call, &failure.case)).max(LEAST_BUDGET);
    let mut improved = true;
    while std::mem::take(&mut improved) {
        let (mut untried, mut next) = (changes(&failure.case.call), 0);
        while let Some(change) = untried.get(next) {
            let call = change.applied_to(&failure.case.call);
            if call.validate().is_err() {
                next += 1;
                continue;
            }
            let Some(left) = budget.checked_sub(cost(&call, &failure.case)) else { return failure };
            budget = left;
            let case = Case::answered(failure.case.name.clone(), call);
            match case.judge(run(&case.call)) {
                Err(simpler) if is_alike(&simpler, &failure) => {
                    (failure, improved) = (*simpler, true);
                    untried = changes(&failure.case.call);
                }
                _ => next += 1,
            }
        }
    }
    failure
}

fn is_alike(a: &Failure, b: &Failure) -> bool {
    a.difference.aspect == b.difference.aspect
        && a.case.has_a_faulty_twin() == b.case.has_a_faulty_twin()
}

/// Where the op cannot say how large its result will be, that of the `parent` stands in.
fn cost(call: &Call, parent: &Case) -> usize {
    let inputs = call.arguments.inputs.values().map(|input| input.array.bits.len()).sum::<usize>();
    let results = match call.output_shape() {
        Some(shape) => shape.into_iter().fold(1, usize::saturating_mul),
        None => parent.expected.iter().flatten().map(|result| result.array.bits.len()).sum(),
    };
    results.saturating_add(OVERHEAD + inputs)
}

/// An input, by its place among them, and one of its axes.
type Axis = (usize, usize);

/// Each makes a call strictly simpler, so shrinking ends.
enum Change {
    CheckAtOnce,
    NewOutput,
    /// One of the op's own suggestions.
    Replace(String, Arguments),
    /// Moves an input from the CPU to the device.
    Upload(usize),
    /// Replaces one of [`Call::placements`].
    Place(usize, Placement),
    /// Keeps a range of some axes.
    Cut(Vec<Axis>, Range<usize>),
    /// Zeroes a range of an input's elements.
    Zero(usize, Range<usize>),
}

impl Change {
    fn applied_to(&self, call: &Call) -> Call {
        fn input(call: &mut Call, index: usize) -> &mut Input {
            call.arguments.inputs.values_mut().nth(index).expect("listed from this call")
        }
        let mut call = call.clone();
        match self {
            Self::CheckAtOnce => call.deferred = false,
            Self::NewOutput => call.arguments.output = Output::New,
            Self::Replace(params, arguments) => {
                (call.params, call.arguments) = (params.clone(), arguments.clone());
            }
            Self::Upload(index) => input(&mut call, *index).form = Form::Resident,
            Self::Place(index, simpler) => {
                call.placements().nth(*index).expect("listed from this call").clone_from(simpler);
            }
            Self::Cut(axes, kept) => {
                for &(index, axis) in axes {
                    input(&mut call, index).array_mut().cut(axis, kept);
                }
            }
            Self::Zero(index, range) => {
                input(&mut call, *index).array_mut().bits[range.clone()].fill(0);
            }
        }
        call
    }
}

/// Smaller counts that are still at least 1, the boldest first.
pub(crate) fn fewer(count: usize) -> Vec<usize> {
    let mut counts: Vec<_> = DIVISORS.iter().filter_map(|&by| lessened(count, by)).collect();
    counts.dedup();
    counts
}

/// What a count is divided by to give the part of it that goes.
const DIVISORS: [usize; 4] = [2, 8, 64, usize::MAX];

fn lessened(count: usize, divisor: usize) -> Option<usize> {
    (count > 1).then(|| count - (count / divisor).max(1))
}

/// The changes worth trying, the boldest first.
fn changes(call: &Call) -> Vec<Change> {
    let inputs: Vec<_> = call.arguments.inputs.values().collect();
    let mut changes = Vec::new();
    changes.extend(call.deferred.then_some(Change::CheckAtOnce));
    changes.extend((call.arguments.output != Output::New).then_some(Change::NewOutput));
    changes
        .extend((0..inputs.len()).filter(|&i| inputs[i].form == Form::OnCpu).map(Change::Upload));
    for (index, placement) in call.clone().placements().enumerate() {
        changes.extend(simpler_placements(placement).map(|simpler| Change::Place(index, simpler)));
    }
    for (params, arguments) in call.op.simpler(&call.params, &call.arguments) {
        changes.push(Change::Replace(params, arguments));
    }
    let groups = axis_groups(call);
    for divisor in DIVISORS {
        for axes in &groups {
            let len = inputs[axes[0].0].array.shape[axes[0].1];
            let ends = |kept| [0..kept, len - kept..len];
            let ranges = lessened(len, divisor).into_iter().flat_map(ends);
            changes.extend(ranges.map(|kept| Change::Cut(axes.clone(), kept)));
        }
    }
    for parts in [1, 2, 8, 32] {
        // A broadcast axis must stay constant.
        let free = inputs.iter().enumerate().filter(|(_, i)| !i.placement.steps.contains(&0));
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
/// as in a broadcast, those that line up from the left, as batch axes do, all of them, as in a
/// matrix product, and each on its own.
fn axis_groups(call: &Call) -> Vec<Vec<Axis>> {
    let shape_of = |(name, input): (&String, &Input)| {
        if call.op.settings().contains(&name.as_str()) {
            Vec::new()
        } else {
            input.array.shape.clone()
        }
    };
    let shapes: Vec<_> = call.arguments.inputs.iter().map(shape_of).collect();
    let axes_of = |input: usize| (0..shapes[input].len()).map(move |axis| (input, axis));
    let axes: Vec<_> = (0..shapes.len()).flat_map(axes_of).collect();
    let mut groups = Vec::new();
    for alignment in 0..4 {
        let key = |(input, axis): Axis| {
            let places = [(0, shapes[input].len() - axis), (0, axis), (0, 0), (input, axis)];
            (shapes[input][axis], places[alignment])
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
