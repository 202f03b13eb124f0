//! `sum`, `min`, `max`, `argmin` and `argmax`

use super::common::axes::Over;
use super::common::terms::{mostly_float, terms};
use crate::registry::{Entries, Entry};
use crate::{Arguments, Array, Draw, Op, Tensors, Tolerance};
use twinops::{Axes, Result, Tensor};

inventory::submit!(Entries(|| {
    vec![
        Entry::new(Reduce("sum", |x, axes| twinops::sum(x, axes)), 50),
        Entry::new(Reduce("amin", |x, axes| twinops::min(x, axes)), 12),
        Entry::new(Reduce("amax", |x, axes| twinops::max(x, axes)), 12),
        Entry::new(Reduce("argmin", |x, axes| twinops::argmin(x, axes)), 12),
        Entry::new(Reduce("argmax", |x, axes| twinops::argmax(x, axes)), 12),
    ]
}));

struct Reduce(&'static str, fn(&Tensor, Axes) -> Result<Tensor>);

impl Op for Reduce {
    type Params = Over;

    fn name(&self) -> &str {
        self.0
    }

    fn draw(&self, draw: &mut Draw) -> (Over, Arguments) {
        let (dtype, shape) = (mostly_float(draw), draw.any_shape());
        let mut x = terms(draw, dtype, &shape);
        if draw.one_in(3) {
            draw.plant(&mut x, &mut |draw, _| draw.nasty(dtype));
        }
        (Over::draw(draw, shape.len()), Arguments::new().input("x", x))
    }

    fn run(&self, over: &Over, tensors: &Tensors) -> Result<Vec<Tensor>> {
        Ok(vec![self.1(&tensors["x"], over.axes())?])
    }

    fn tolerance(&self, _: &Self::Params, _: &Arguments, _: &Array) -> Tolerance {
        Tolerance::default().exact_nans()
    }

    fn validate(&self, _: &Over, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["x"], &[])
    }
}
