//! Random calls. Nothing here knows the plans: sizes are spread over every scale and crowd around
//! round numbers, which is where strategies change.

mod broadcast;
mod confusion;
mod gather;
mod hamming;
mod histogram;
mod layouts;
mod sizes;
mod values;

use crate::call::{Call, Output};
use fastrand::Rng;
use twinops::DType;

struct Draw {
    rng: Rng,
    most_elements: usize,
}

pub(crate) fn call(seed: u64, index: u64, most_elements: usize) -> Call {
    let rng = Rng::with_seed(Rng::with_seed(seed).u64(..) ^ index).fork();
    let draw = &mut Draw { rng, most_elements: most_elements.max(1) };
    let (mut call, result_dtype) = match draw.rng.u32(..100) {
        0..40 => broadcast::call(draw),
        40..58 => histogram::call(draw),
        58..73 => confusion::call(draw),
        73..86 => gather::call(draw),
        86..91 => hamming::total(draw),
        91..96 => hamming::rows(draw),
        _ => hamming::pairs(draw),
    };
    if call.output == Output::New && draw.one_in(3) {
        let dtype = if draw.one_in(100) { draw.dtype(|_| true) } else { result_dtype };
        call.output = Output::Into(dtype, Default::default());
    }
    call.deferred = draw.one_in(5);
    draw.lay_out(&mut call);
    call
}

impl Draw {
    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn dtype(&mut self, suits: impl Fn(DType) -> bool) -> DType {
        std::iter::repeat_with(|| self.pick(DType::ALL))
            .find(|&dtype| suits(dtype))
            .expect("endless")
    }

    /// The dtype of an output for counts.
    fn count_dtype(&mut self) -> DType {
        self.pick(&[DType::I64, DType::I32])
    }
}

#[cfg(test)]
mod tests {
    use crate::call::Output;
    use crate::{Case, RandomCases};
    use std::collections::{BTreeSet, HashSet};

    fn cases(seed: u64, count: u64) -> impl Iterator<Item = Case> {
        (0..count).map(move |index| RandomCases { seed, most_elements: 500 }.case(index))
    }

    #[test]
    fn a_case_depends_only_on_its_seed_and_index() {
        let calls = |seed| cases(seed, 50).map(|case| format!("{:?}", case.call));
        assert!(calls(1).eq(calls(1)));
        assert!(calls(1).collect::<HashSet<_>>().is_disjoint(&calls(2).collect()));
    }

    #[test]
    fn a_case_survives_being_written_and_read() {
        for case in cases(3, 1000) {
            let read: Case = case.to_string().parse().unwrap();
            assert_eq!(format!("{:?}", read.call), format!("{:?}", case.call));
            assert_eq!(read.to_string(), case.to_string());
        }
    }

    #[test]
    fn most_cases_are_valid_and_every_op_and_error_occurs() {
        let (mut ops, mut errors, mut valid) = (HashSet::new(), BTreeSet::new(), 0);
        let mut outputs = HashSet::new();
        for case in cases(4, 4000) {
            match case.expected {
                Ok(_) => {
                    valid += 1;
                    ops.insert(case.call.op.name());
                    outputs.insert(std::mem::discriminant::<Output>(&case.call.output));
                }
                Err(refusal) => drop(errors.insert(refusal.kind)),
            }
        }
        assert!(valid > 3200, "only {valid} are valid");
        assert_eq!((ops.len(), outputs.len()), (47 + 7, 3));
        let kinds = [
            "index_out_of_bounds",
            "invalid_argument",
            "label_out_of_range",
            "negative_exponent",
            "non_finite_range",
            "shape_mismatch",
            "too_many_bins",
        ];
        assert_eq!(Vec::from_iter(errors), kinds);
    }
}
