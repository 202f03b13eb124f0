//! The three forms of Hamming distance.

use super::common::codes;
use super::common::shapes::{broadcast_shapes, outer};
use crate::draw::MOST_AXES;
use crate::registry::{Entries, Entry};
use crate::{Arguments, Draw, Op, Tensors};
use twinops::{DType, Result, Tensor, ViewMut};

inventory::submit!(Entries(|| {
    vec![
        Entry::new(Hamming::Total, 45),
        Entry::new(Hamming::Rows, 45),
        Entry::new(Hamming::Pairs, 35),
    ]
}));

enum Hamming {
    Total,
    Rows,
    Pairs,
}

impl Op for Hamming {
    type Params = ();

    fn name(&self) -> &str {
        match self {
            Self::Total => "hamming",
            Self::Rows => "hamming_rows",
            Self::Pairs => "hamming_pairs",
        }
    }

    fn draw(&self, draw: &mut Draw) -> ((), Arguments) {
        let dtype = codes::dtype(draw);
        let ([x, y], result_dtype) = match self {
            Self::Total => (total_shapes(draw), draw.count_dtype()),
            Self::Rows => (row_shapes(draw, dtype), DType::I32),
            Self::Pairs => (pair_shapes(draw, dtype), DType::I32),
        };
        let [x, y] = [x, draw.rarely_wrong(&y)].map(|shape| codes::array(draw, dtype, &shape));
        ((), Arguments::new().input("x", x).input("y", y).output(result_dtype))
    }

    fn run(&self, (): &(), tensors: &Tensors) -> Result<Vec<Tensor>> {
        let (x, y) = (&tensors["x"], &tensors["y"]);
        Ok(vec![match self {
            Self::Total => twinops::hamming(x, y),
            Self::Rows => twinops::hamming_rows(x, y),
            Self::Pairs => twinops::hamming_pairs(x, y),
        }?])
    }

    fn validate(&self, (): &(), arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["x", "y"], &[])
    }

    fn output_shape(&self, (): &(), arguments: &Arguments) -> Option<Vec<usize>> {
        let [x, y] = ["x", "y"].map(|name| arguments[name].shape());
        Some(match (self, x, y) {
            (Self::Total, ..) => Vec::new(),
            (Self::Rows, ..) => broadcast_shapes(outer(x), outer(y)),
            (Self::Pairs, &[m], &[n]) => vec![m, n],
            (Self::Pairs, ..) => [outer(x), outer(y)].concat(),
        })
    }

    fn run_into(&self, (): &(), tensors: &Tensors, out: ViewMut<'_>) -> Result<Vec<Tensor>> {
        let (x, y) = (&tensors["x"], &tensors["y"]);
        match self {
            Self::Total => twinops::hamming_into(x, y, out),
            Self::Rows => twinops::hamming_rows_into(x, y, out),
            Self::Pairs => twinops::hamming_pairs_into(x, y, out),
        }?;
        Ok(Vec::new())
    }
}

fn total_shapes(draw: &mut Draw) -> [Vec<usize>; 2] {
    let shape = draw.any_shape();
    [shape.clone(), shape]
}

fn row_shapes(draw: &mut Draw, dtype: DType) -> [Vec<usize>; 2] {
    let (size, rank) = (draw.size(), draw.rank().min(MOST_AXES - 1));
    let len = codes::len(draw, dtype, size);
    let rows = draw.shape((size / len.max(1)).max(3), rank);
    let mut shapes = [draw.stretching_to(&rows), rows];
    if draw.one_in(4) {
        shapes[1] = draw.stretching_to(&shapes[1]);
    }
    draw.rng.shuffle(&mut shapes);
    shapes.iter_mut().for_each(|shape| shape.push(len));
    shapes
}

fn pair_shapes(draw: &mut Draw, dtype: DType) -> [Vec<usize>; 2] {
    let (size, rank) = (draw.size(), if draw.one_in(8) { 1 } else { 2 });
    let len = if rank == 1 { 1 } else { codes::len(draw, dtype, size) };
    let rows = draw.shape(codes::pairs(dtype, len, size), 2);
    [0, 1].map(|side| [rows[side].min(codes::most_rows(draw, len)), len][..rank].to_vec())
}
