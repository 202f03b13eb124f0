//! Compares each kernel with its twin: on simulated cards, and with the feature `cuda` on a GPU.

// The PTX is attached by this crate, so a test must name it.
use host as _;
use twinops::{DType, Result, Tensor};
use twinops_verify::{Arguments, CheckError, Draw, Op, Tensors, check};

#[test]
fn gated() -> Result<(), CheckError> {
    check(&kernels::gated).cases(20).run().map(|report| print!("{report}"))
}

struct Transpose;

impl Op for Transpose {
    type Params = ();

    fn name(&self) -> &str {
        "transpose"
    }

    fn draw(&self, draw: &mut Draw) -> ((), Arguments) {
        let shape = [draw.between(0, 70), draw.between(0, 70)];
        ((), Arguments::new().input("x", draw.any_array(DType::F32, &shape)))
    }

    fn run(&self, (): &(), tensors: &Tensors) -> Result<Vec<Tensor>> {
        Ok(vec![host::transpose(&tensors["x"])?])
    }
}

#[test]
fn transpose() -> Result<(), CheckError> {
    check(Transpose).cases(20).run().map(|report| print!("{report}"))
}
