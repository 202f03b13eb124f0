//! `order="K"`: a result whose axes lie in memory as the inputs' do.

use twinops::Tensor;

/// The axes from the outermost, or `None` for C order. An axis moves outward past another only if every
/// input that runs along both has it further out.
pub fn of_inputs(shape: &[usize], inputs: [Option<&Tensor>; 2]) -> Option<Vec<usize>> {
    let inputs: Vec<_> =
        inputs.iter().flatten().filter_map(|x| x.broadcast_to(shape).ok()).collect();
    // `None` if no input can tell.
    let is_outside = |axis: usize, other: usize| {
        let steps =
            inputs.iter().map(|x| [axis, other].map(|axis| x.strides()[axis].unsigned_abs()));
        let telling =
            steps.filter(|steps| !steps.contains(&0) && shape[axis] > 1 && shape[other] > 1);
        telling.map(|[ours, theirs]| ours > theirs).reduce(|all, this| all && this)
    };
    let mut axes = Vec::with_capacity(shape.len());
    for axis in 0..shape.len() {
        let verdicts = axes
            .iter()
            .enumerate()
            .rev()
            .filter_map(|(place, &other)| Some((place, is_outside(axis, other)?)));
        let place = verdicts.take_while(|&(_, is_outside)| is_outside).last();
        axes.insert(place.map_or(axis, |(place, _)| place), axis);
    }
    (!axes.is_sorted()).then_some(axes)
}
