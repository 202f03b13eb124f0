//! An `#[elementwise]` function is an [`Op`] as it stands.

use super::common::shapes::broadcast_shapes;
use crate::{Arguments, Draw, Op, Tensors};
use twinops::{Result, Tensor, ViewMut, map, map_into};
use twinops_device::Elementwise;

macro_rules! ops {
    ($($K:literal: $($input:literal)+;)+) => {$(
        impl<F: Sync> Op for &'static Elementwise<F, $K> {
            type Params = ();

            fn name(&self) -> &str {
                self.parts().name
            }

            fn draw(&self, draw: &mut Draw) -> ((), Arguments) {
                let (whole, dtypes) = (draw.any_shape(), self.parts().dtypes);
                let mut arguments = Arguments::new();
                for (name, &dtype) in [$($input),+].into_iter().zip(&dtypes[1..]) {
                    let shape = if draw.one_in(3) { draw.stretching_to(&whole) } else { whole.clone() };
                    arguments = arguments.input(name, draw.any_array(dtype, &shape));
                }
                ((), if draw.one_in(3) { arguments.output(dtypes[0]) } else { arguments })
            }

            fn run(&self, (): &(), tensors: &Tensors) -> Result<Vec<Tensor>> {
                Ok(vec![map(self, ($(&tensors[$input],)+))?])
            }

            fn validate(&self, (): &(), arguments: &Arguments) -> Result<(), String> {
                arguments.check_tensors(&[$($input),+], &[])
            }

            fn output_shape(&self, (): &(), arguments: &Arguments) -> Option<Vec<usize>> {
                let shapes = [$(arguments[$input].shape()),+];
                Some(shapes.iter().fold(Vec::new(), |whole, shape| broadcast_shapes(&whole, shape)))
            }

            fn run_into(&self, (): &(), tensors: &Tensors, out: ViewMut<'_>) -> Result<Vec<Tensor>> {
                map_into(self, ($(&tensors[$input],)+), out).map(|()| Vec::new())
            }
        }
    )+};
}

ops! {
    2: "a";
    3: "a" "b";
    4: "a" "b" "c";
    5: "a" "b" "c" "d";
    6: "a" "b" "c" "d" "e";
    7: "a" "b" "c" "d" "e" "f";
}
