//! Strides and alignment.

use super::Draw;
use crate::Array;
use crate::arguments::Output;
use crate::call::Call;
use crate::placement::Placement;

impl Draw {
    /// Chooses where the inputs and a given output lie. The fastest paths need all of them to be
    /// contiguous, or alike, so those are common.
    pub(super) fn lay_out(&mut self, call: &mut Call) {
        let (style, offset, shared) = (self.rng.u32(..10), self.offset(), self.rng.fork());
        let place = |draw: &mut Self, shape: &[usize], is_input: bool| match style {
            0..3 => Placement::default(),
            3 => Placement { offset, ..Placement::default() },
            4 => Placement { offset: draw.offset(), ..Placement::default() },
            5 => Self { rng: shared.clone(), ..*draw }.placement(shape, false),
            _ if draw.one_in(3) => Placement::default(),
            _ => draw.placement(shape, is_input),
        };
        let mut overwritten = call.arguments.output == Output::InPlace;
        for input in call.tensors_mut() {
            input.placement = place(self, &input.array.shape, !std::mem::take(&mut overwritten));
            match input.placement.fit(&input.array.shape) {
                Ok(fitted) => *input.array_mut() = fitted.seen(Array::clone(&input.array)),
                Err(_) => input.placement = Placement::default(),
            }
        }
        if let (Output::Into(dtype, _), Some(shape)) = (&call.arguments.output, call.output_shape())
        {
            // An empty result may have axes that are too long for any placement.
            let placement = place(self, &shape, false);
            call.arguments.output = match placement.fit(&shape) {
                Ok(_) => Output::Into(*dtype, placement),
                Err(_) => Output::New,
            };
        }
    }

    fn offset(&mut self) -> usize {
        if self.rng.bool() { self.rng.usize(..20) } else { self.pick(&[0, 1, 2, 4, 8, 16]) }
    }

    fn placement(&mut self, shape: &[usize], may_repeat: bool) -> Placement {
        let (rank, mut placement) = (shape.len(), Placement::default());
        if self.one_in(3) {
            placement.offset = self.offset();
        }
        if rank > 1 && self.rng.bool() {
            placement.order = (0..rank).rev().collect();
            if self.rng.bool() {
                self.rng.shuffle(&mut placement.order);
            }
        }
        if self.rng.bool() {
            let steps = [0, 1, 1, 1, 1, -1, -1, 2, -2, 3, 17];
            let steps = &steps[usize::from(!may_repeat)..];
            placement.steps = shape.iter().map(|_| self.pick(steps)).collect();
        }
        if self.one_in(3) {
            let padding =
                |&len: &usize| self.pick(&[0, 0, 1, 3, 16, len.next_multiple_of(16) - len]);
            placement.padding = shape.iter().map(padding).collect();
        }
        let room = 4 * shape.iter().product::<usize>() + 2000;
        match placement.fit(shape) {
            Ok(fitted) if fitted.buffer_len() <= room => placement,
            _ => {
                placement.steps.iter_mut().for_each(|step| *step = step.signum());
                Placement { padding: Vec::new(), ..placement }
            }
        }
    }
}
