//! Random calls. Nothing here knows the plans: sizes are spread over every scale and crowd around
//! round numbers, which is where strategies change.

mod layouts;
mod sizes;
mod values;

pub(crate) use sizes::MOST_AXES;

use crate::arguments::Output;
use crate::call::Call;
use crate::registry::Entry;
use fastrand::Rng;
use twinops::DType;

/// The seeded source of one random case.
#[derive(Debug)]
pub struct Draw {
    pub(crate) rng: Rng,
    pub(crate) most_elements: usize,
}

pub(crate) fn call(ops: &[Entry], seed: u64, index: u64, most_elements: usize) -> Call {
    let rng = Rng::with_seed(Rng::with_seed(seed).u64(..) ^ index).fork();
    let draw = &mut Draw { rng, most_elements: most_elements.max(1) };
    let op = draw.entry(ops).op.clone();
    let (params, mut arguments) = op.draw(draw);
    if let Output::Into(dtype, _) = &mut arguments.output {
        if draw.one_in(100) {
            *dtype = draw.dtype(|_| true);
        }
        if !draw.one_in(3) {
            arguments.output = Output::New;
        }
    }
    let mut call = Call { op, params, arguments, deferred: draw.one_in(5) };
    if let Err(reason) = call.validate() {
        panic!("case {index} of seed {seed} was drawn wrongly: {reason}");
    }
    draw.lay_out(&mut call);
    call
}

impl Draw {
    /// True once in so many times.
    pub fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    /// One of the choices, each as likely as another.
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// A number in `0..end`, each as likely as another.
    pub fn below(&mut self, end: usize) -> usize {
        self.rng.usize(..end)
    }

    /// A number from 0 up to 1.
    pub fn fraction(&mut self) -> f64 {
        self.rng.f64()
    }

    /// One of the dtypes that suit.
    pub fn dtype(&mut self, suits: fn(DType) -> bool) -> DType {
        let suitable: Vec<_> = DType::ALL.iter().copied().filter(|&dtype| suits(dtype)).collect();
        self.pick(&suitable)
    }

    /// The dtype of an output for counts.
    pub(crate) fn count_dtype(&mut self) -> DType {
        self.pick(&[DType::I64, DType::I32])
    }

    fn entry<'a>(&mut self, ops: &'a [Entry]) -> &'a Entry {
        let (ticket, mut passed) = (self.rng.u32(..ops.iter().map(|op| op.share).sum::<u32>()), 0);
        let holds_ticket = |op: &&Entry| {
            passed += op.share;
            ticket < passed
        };
        ops.iter().find(holds_ticket).expect("the ticket is below the sum")
    }
}
