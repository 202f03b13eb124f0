//! `hamming_search`

use super::common::codes;
use crate::registry::{Entries, Entry};
use crate::shrink::fewer;
use crate::{Arguments, Draw, Op, Tensors};
use serde::{Deserialize, Serialize};
use twinops::{Result, Tensor};

inventory::submit!(Entries(|| vec![Entry::new(Search, 25)]));

struct Search;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    k: usize,
}

impl Op for Search {
    type Params = Params;
    const RESULTS: &[&str] = &["distances", "ids"];

    fn name(&self) -> &str {
        "hamming_search"
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let (dtype, size) = (codes::dtype(draw), draw.size());
        let has_one_axis = draw.one_in(8);
        let len = if has_one_axis { 1 } else { codes::len(draw, dtype, size) };
        let (pairs, most_rows) = (codes::pairs(dtype, len, size), codes::most_rows(draw, len));
        // Only many codes are searched in stages.
        let rows = if draw.one_in(3) { draw.between(most_rows / 8, most_rows) } else { pairs };
        let m = draw.between(1, pairs.isqrt().min(most_rows));
        let n = draw.shape((rows / m).min(most_rows), 1)[0];
        let k = match draw.rng.u32(..100) {
            0 => draw.pick(&[0, (1 << 16) + 1]),
            1..30 => draw.between(1, (2 * n).min(draw.most_elements / m).min(1 << 16)),
            _ => draw.between(1, 20),
        };
        let code_shape = if has_one_axis { vec![n] } else { vec![n, len] };
        let mut query_shape = if has_one_axis && !draw.one_in(4) { vec![m] } else { vec![m, len] };
        match draw.below(80) {
            0 => query_shape[0] = 0,
            // A single query needs no axis of queries.
            1..10 => query_shape = code_shape[1..].to_vec(),
            _ => {}
        }
        let shapes = [code_shape, draw.rarely_wrong(&query_shape)];
        let [mut codes, queries] = shapes.map(|shape| codes::array(draw, dtype, &shape));
        if draw.one_in(4) {
            // With so few bits in play, most distances tie.
            codes.bits.iter_mut().for_each(|bits| *bits &= 1);
        }
        (Params { k }, Arguments::new().input("codes", codes).input("queries", queries))
    }

    fn run(&self, Params { k }: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let nearest = twinops::hamming_search(&tensors["codes"], &tensors["queries"], *k)?;
        Ok(vec![nearest.distances, nearest.ids])
    }

    fn simpler(&self, Params { k }: &Params, arguments: &Arguments) -> Vec<(Params, Arguments)> {
        fewer(*k).into_iter().map(|k| (Params { k }, arguments.clone())).collect()
    }

    fn validate(&self, _: &Params, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["codes", "queries"], &[])
    }
}
