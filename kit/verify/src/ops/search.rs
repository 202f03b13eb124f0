//! The searches of binary codes.

use super::common::codes;
use crate::format::is_default;
use crate::registry::{Entries, Entry};
use crate::shrink::fewer;
use crate::{Arguments, Array, Draw, Op, Tensors};
use serde::{Deserialize, Serialize};
use twinops::{DType, Result, SearchOptions, Tensor};

inventory::submit!(Entries(|| {
    vec![
        Entry::new(Nearest { is_tanimoto: false }, 30),
        Entry::new(Nearest { is_tanimoto: true }, 20),
        Entry::new(Within { is_tanimoto: false }, 12),
        Entry::new(Within { is_tanimoto: true }, 12),
        Entry::new(Duplicates, 12),
        Entry::new(Groups, 12),
    ]
}));

/// Codes, queries and perhaps a mask, with the numbers of codes and of queries.
fn draw_inputs(draw: &mut Draw) -> (Arguments, [usize; 2]) {
    let (dtype, size) = (codes::dtype(draw), draw.size());
    let has_one_axis = draw.one_in(8);
    let len = if has_one_axis { 1 } else { codes::len(draw, dtype, size) };
    let (pairs, most_rows) = (codes::pairs(dtype, len, size), codes::most_rows(draw, len));
    // Only many codes are searched in stages.
    let rows = if draw.one_in(3) { draw.between(most_rows / 8, most_rows) } else { pairs };
    let m = draw.between(1, pairs.isqrt().min(most_rows));
    let n = draw.shape((rows / m).min(most_rows), 1)[0];
    let code_shape = if has_one_axis { vec![n] } else { vec![n, len] };
    let mut query_shape = if has_one_axis && !draw.one_in(4) { vec![m] } else { vec![m, len] };
    match draw.below(80) {
        0 => query_shape[0] = 0,
        // A single query needs no axis of queries.
        1..10 => query_shape = code_shape[1..].to_vec(),
        _ => {}
    }
    let shapes = [code_shape, draw.rarely_wrong(&query_shape)];
    let [mut codes, mut queries] = shapes.map(|shape| codes::array(draw, dtype, &shape));
    if draw.one_in(4) {
        // With so few bits in play, most distances tie.
        codes.bits.iter_mut().for_each(|bits| *bits &= 1);
    }
    if draw.one_in(3) {
        codes::cluster(draw, &mut codes, &mut queries);
    }
    let mut arguments = Arguments::new().input("codes", codes).input("queries", queries);
    if draw.one_in(3) {
        let (share, shape) = (draw.pick(&[0.0, 0.02, 0.5, 0.9]), draw.rarely_wrong(&[n]));
        arguments = arguments.input(
            "allowed",
            draw.array(DType::Bool, &shape, |draw| (draw.fraction() < share).into()),
        );
    }
    (arguments, [n, m])
}

fn options<'a>(tensors: &'a Tensors) -> SearchOptions<'a> {
    tensors.get("allowed").into_iter().fold(SearchOptions::new(), SearchOptions::allowed)
}

fn bits(codes: &Array) -> usize {
    8 * codes.dtype().size() * codes.shape().get(1).unwrap_or(&1)
}

/// Mostly one that few random pairs are within.
fn draw_distance(draw: &mut Draw, codes: &Array) -> usize {
    let bits = bits(codes);
    let rare = (bits / 2).saturating_sub((bits.isqrt() as f64 * (0.5 + draw.fraction())) as usize);
    draw.pick(&[0, 1, 3, rare, rare, rare, bits])
}

struct Nearest {
    is_tanimoto: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Count {
    k: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    first_id: u64,
}

impl Op for Nearest {
    type Params = Count;
    const RESULTS: &[&str] = &["distances", "ids"];

    fn name(&self) -> &str {
        if self.is_tanimoto { "tanimoto_search" } else { "hamming_search" }
    }

    fn draw(&self, draw: &mut Draw) -> (Count, Arguments) {
        let (arguments, [n, m]) = draw_inputs(draw);
        let k = match draw.rng.u32(..100) {
            0 => draw.pick(&[0, (1 << 16) + 1]),
            1..30 => draw.between(1, (2 * n).min(draw.most_elements / m).min(1 << 16)),
            _ => draw.between(1, 20),
        };
        (Count { k, first_id: draw.pick(&[0, 0, 1 << 40]) }, arguments)
    }

    fn run(&self, &Count { k, first_id }: &Count, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let (codes, queries, options) =
            (&tensors["codes"], &tensors["queries"], options(tensors).first_id(first_id));
        match self.is_tanimoto {
            true => twinops::tanimoto_search(codes, queries, k, options)
                .map(|best| vec![best.similarities, best.ids]),
            false => twinops::hamming_search_with(codes, queries, k, options)
                .map(|best| vec![best.distances, best.ids]),
        }
    }

    fn simpler(&self, count: &Count, arguments: &Arguments) -> Vec<(Count, Arguments)> {
        fewer(count.k).into_iter().map(|k| (Count { k, ..*count }, arguments.clone())).collect()
    }

    fn validate(&self, _: &Count, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["codes", "queries"], &["allowed"])
    }
}

struct Within {
    is_tanimoto: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Bound {
    /// The greatest distance, or the least similarity in percent.
    bound: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_matches: Option<usize>,
}

impl Bound {
    fn draw(draw: &mut Draw, bound: usize) -> Self {
        Self { bound, max_matches: draw.one_in(8).then(|| draw.size()) }
    }

    fn options<'a>(&self, tensors: &'a Tensors) -> SearchOptions<'a> {
        self.max_matches.into_iter().fold(options(tensors), SearchOptions::max_matches)
    }
}

impl Op for Within {
    type Params = Bound;
    const RESULTS: &[&str] = &["distances", "ids", "limits"];

    fn name(&self) -> &str {
        if self.is_tanimoto { "tanimoto_range_search" } else { "hamming_range_search" }
    }

    fn draw(&self, draw: &mut Draw) -> (Bound, Arguments) {
        let (arguments, _) = draw_inputs(draw);
        let bound = if self.is_tanimoto {
            draw.pick(&[0, 1, 35, 40, 50, 70, 100])
        } else {
            draw_distance(draw, &arguments["codes"])
        };
        (Bound::draw(draw, bound), arguments)
    }

    fn run(&self, params: &Bound, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let (codes, queries, options) =
            (&tensors["codes"], &tensors["queries"], params.options(tensors));
        if self.is_tanimoto {
            let found = twinops::tanimoto_range_search(
                codes,
                queries,
                params.bound as f64 / 100.0,
                options,
            )?;
            return Ok(vec![found.similarities, found.ids, found.limits]);
        }
        let found = twinops::hamming_range_search(codes, queries, params.bound, options)?;
        Ok(vec![found.distances, found.ids, found.limits])
    }

    fn validate(&self, _: &Bound, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["codes", "queries"], &["allowed"])
    }
}

/// Codes that are few enough to be compared with each other.
fn draw_own(draw: &mut Draw) -> (Bound, Arguments) {
    let (mut arguments, [n, _]) = draw_inputs(draw);
    let kept = 0..n.min(
        (64 * draw.most_elements / bits(&arguments["codes"]).div_ceil(256).max(1)).isqrt() / 4,
    );
    arguments = arguments.without("queries");
    arguments.inputs.values_mut().for_each(|input| input.array_mut().cut(0, &kept));
    let distance = draw_distance(draw, &arguments["codes"]);
    (Bound::draw(draw, distance), arguments)
}

struct Duplicates;

impl Op for Duplicates {
    type Params = Bound;
    const RESULTS: &[&str] = &["pairs", "distances"];

    fn name(&self) -> &str {
        "hamming_duplicates"
    }

    fn draw(&self, draw: &mut Draw) -> (Bound, Arguments) {
        draw_own(draw)
    }

    fn run(&self, params: &Bound, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let found =
            twinops::hamming_duplicates(&tensors["codes"], params.bound, params.options(tensors))?;
        Ok(vec![found.pairs, found.distances])
    }

    fn validate(&self, _: &Bound, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["codes"], &["allowed"])
    }
}

struct Groups;

impl Op for Groups {
    type Params = Bound;

    fn name(&self) -> &str {
        "duplicate_groups"
    }

    fn draw(&self, draw: &mut Draw) -> (Bound, Arguments) {
        let (params, arguments) = draw_own(draw);
        (Bound { max_matches: None, ..params }, arguments.without("allowed"))
    }

    fn run(&self, params: &Bound, tensors: &Tensors) -> Result<Vec<Tensor>> {
        Ok(vec![twinops::duplicate_groups(&tensors["codes"], params.bound)?])
    }

    fn validate(&self, _: &Bound, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["codes"], &[])
    }
}
