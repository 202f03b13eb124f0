//! The other layouts in which a case must give the same answer.

use crate::arguments::Output;
use crate::case::Case;
use crate::placement::Placement;

/// Makes a placement from an array's rank and its place among the inputs.
type Layout = fn(usize, usize) -> Placement;

const CONTIGUOUS: Layout = |_, _| Placement::default();
const TRANSPOSED: Layout =
    |rank, _| Placement { order: (0..rank).rev().collect(), ..Placement::default() };
const REVERSED: Layout = |rank, _| Placement { steps: vec![-1; rank], ..Placement::default() };
const STEPPED: Layout = |rank, input| {
    let step = |axis| if axis == 0 || axis == rank - 1 { 2 + input as isize } else { 1 };
    Placement { steps: (0..rank).map(step).collect(), ..Placement::default() }
};
const MISALIGNED: Layout = |_, input| Placement { offset: 1 + input, ..Placement::default() };
const EQUALLY_MISALIGNED: Layout = |_, _| Placement { offset: 3, ..Placement::default() };
const STRIDED: Layout = |rank, _| {
    let steps = (0..rank).map(|axis| if axis == 0 { -2 } else { 1 }).collect();
    Placement { offset: 5, steps, ..TRANSPOSED(rank, 0) }
};

/// A name, the inputs' layout, and that of the output if one is given.
const VARIANTS: [(&str, Layout, Option<Layout>); 6] = [
    ("transposed", TRANSPOSED, None),
    ("stepped", STEPPED, None),
    ("reversed", REVERSED, None),
    ("misaligned", MISALIGNED, None),
    ("into a strided output", CONTIGUOUS, Some(STRIDED)),
    ("into a misaligned output", EQUALLY_MISALIGNED, Some(EQUALLY_MISALIGNED)),
];

pub(crate) fn of(case: &Case) -> impl Iterator<Item = Case> {
    VARIANTS.into_iter().filter_map(|(name, inputs, output)| {
        let mut call = case.call.plain();
        for (index, input) in call.tensors_mut().enumerate() {
            input.placement = inputs(input.array.shape.len(), index);
            input.placement.fit(&input.array.shape).ok()?;
        }
        if let Some(layout) = output {
            let (dtype, shape) =
                (case.expected.as_ref().ok()?[0].array.dtype, call.output_shape()?);
            call.arguments.output = Output::Into(dtype, layout(shape.len(), 0));
        }
        Some(Case { name: format!("{} ({name})", case.name), call, ..case.clone() })
    })
}
