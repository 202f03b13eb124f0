//! Compares each example with its twin: on simulated cards, and with the feature `cuda` on a GPU.

use twinops::{DType, Result, Tensor};
use twinops_verify::{Arguments, Array, CheckError, Draw, Op, Tensors, Tolerance, check};

struct Example {
    name: &'static str,
    op: fn(&Tensor) -> Result<Tensor>,
    input: fn(&mut Draw) -> Array,
    ulps: u64,
}

impl Op for Example {
    type Params = ();

    fn name(&self) -> &str {
        self.name
    }

    fn draw(&self, draw: &mut Draw) -> ((), Arguments) {
        ((), Arguments::new().input("x", (self.input)(draw)))
    }

    fn run(&self, (): &(), tensors: &Tensors) -> Result<Vec<Tensor>> {
        Ok(vec![(self.op)(&tensors["x"])?])
    }

    fn tolerance(&self, (): &(), _: &Arguments, _: &Array) -> Tolerance {
        Tolerance::default().ulps(self.ulps)
    }
}

fn agrees(op: impl Op) -> Result<(), CheckError> {
    check(op).cases(30).run().map(|report| print!("{report}"))
}

#[test]
fn is_bright() -> Result<(), CheckError> {
    agrees(&kernels::is_bright)
}

#[test]
fn relax() -> Result<(), CheckError> {
    let input = |draw: &mut Draw| {
        let size = draw.size();
        let shape = draw.shape(size, 2);
        draw.any_array(DType::F32, &shape)
    };
    agrees(Example { name: "relax", op: kit_examples::relax, input, ulps: 0 })
}

#[test]
fn softmax() -> Result<(), CheckError> {
    let input = |draw: &mut Draw| {
        let shape = [draw.between(1, 3), draw.between(1, 10_000)];
        draw.any_array(DType::F32, &shape)
    };
    agrees(Example { name: "softmax", op: kit_examples::softmax, input, ulps: 16 })
}

#[test]
fn prefix_sum() -> Result<(), CheckError> {
    let input = |draw: &mut Draw| {
        let len = 4 * draw.size() + draw.below(4);
        draw.any_array(DType::I32, &[len])
    };
    agrees(Example { name: "prefix_sum", op: kit_examples::prefix_sum, input, ulps: 0 })
}
