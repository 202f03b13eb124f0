//! `pack_bits`

use crate::registry::{Entries, Entry};
use crate::{Arguments, Draw, Op, Tensors};
use twinops::{Result, Tensor};

inventory::submit!(Entries(|| vec![Entry::new(PackBits, 25)]));

struct PackBits;

impl Op for PackBits {
    type Params = ();

    fn name(&self) -> &str {
        "pack_bits"
    }

    fn draw(&self, draw: &mut Draw) -> ((), Arguments) {
        let (dtype, mut shape) = (draw.dtype(|_| true), draw.any_shape());
        // Embeddings fill whole bytes.
        if let Some(len @ 8..) = shape.last_mut()
            && draw.one_in(2)
        {
            *len -= *len % 8;
        }
        ((), Arguments::new().input("x", draw.any_array(dtype, &shape)))
    }

    fn run(&self, (): &(), tensors: &Tensors) -> Result<Vec<Tensor>> {
        Ok(vec![twinops::pack_bits(&tensors["x"])?])
    }

    fn validate(&self, (): &(), arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["x"], &[])
    }
}
