//! The view constructors and methods under hostile arguments. The model works in 128 bits, knows no
//! strides but the first, and says which calls must be refused and where each element lies.

use crate::target::Verdict;
use fastrand::Rng;
use libtest_mimic::Trial;
use std::collections::HashSet;
use std::ops::Bound;
use std::rc::Rc;
use twinops::{DType, Device, Result, Tensor, View, ViewMut};

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test("view_fuzz::dense_constructors", dense_constructors),
        Trial::test("view_fuzz::raw_parts_and_methods", raw_parts_and_methods),
    ]
}

const LIMIT: u128 = 1 << 46;
/// The memory holds the numbers below this, so that an element is its own position.
const MEMORY: usize = 400;

/// Mostly below `small`, and else next to a power of two that something might overflow at.
fn number(rng: &mut Rng, small: usize) -> usize {
    let edge = (1u128 << [16, 23, 31, 32, 46, 61, 63, 64][rng.usize(..8)]) as usize;
    if rng.u8(..12) > 0 { rng.usize(..small) } else { edge.wrapping_add_signed(rng.isize(-1..=1)) }
}

fn signed(rng: &mut Rng, small: usize) -> isize {
    (number(rng, small) as isize).wrapping_mul(if rng.bool() { 1 } else { -1 })
}

fn shape(rng: &mut Rng) -> Vec<usize> {
    let (rank, small) = if rng.u8(..8) > 0 { (rng.usize(..4), 5) } else { (rng.usize(7..10), 2) };
    (0..rank).map(|_| number(rng, small).max(usize::from(rng.u8(..8) > 0))).collect()
}

fn size(shape: &[usize]) -> u128 {
    shape.iter().fold(1, |size, &len| size.saturating_mul(len as u128))
}

fn is_allowed(shape: &[usize]) -> bool {
    shape.len() <= 8 && size(&shape.iter().map(|&len| len.max(1)).collect::<Vec<_>>()) <= LIMIT
}

fn unravel(shape: &[usize], position: u128) -> Vec<usize> {
    let on = |axis: usize| (position / size(&shape[axis + 1..]) % shape[axis] as u128) as usize;
    (0..shape.len()).map(on).collect()
}

fn dense_constructors() -> Verdict {
    let mut words = vec![0u64; MEMORY];
    for seed in 0..5000 {
        let rng = &mut Rng::with_seed(seed);
        let (shape, dtype) = (shape(rng), DType::ALL[rng.usize(..DType::ALL.len())]);
        let len = (size(&shape).min(300) as usize).saturating_add_signed(rng.isize(-1..=4) / 4);
        let fits = is_allowed(&shape) && size(&shape) == len as u128;
        let accepted = [
            Tensor::from_vec(vec![0u64; len], &shape).is_ok(),
            View::from_slice(&words[..len], &shape).is_ok(),
            ViewMut::from_slice(&mut words[..len], &shape).is_ok(),
        ];
        assert_eq!(accepted, [fits; 3], "seed {seed}");

        let (start, spare) = (rng.usize(..9), usize::from(rng.u8(..8) == 0));
        let bytes = &bytemuck::cast_slice(&words)[start..][..len * dtype.size() + spare];
        let fits = is_allowed(&shape) && size(&shape) * dtype.size() as u128 == bytes.len() as u128;
        let is_aligned = bytes.is_empty() || start % dtype.size() == 0;
        assert_eq!(Tensor::from_bytes(bytes, dtype, &shape).is_ok(), fits, "seed {seed}");
        assert_eq!(
            View::from_bytes(bytes, dtype, &shape).is_ok(),
            fits && is_aligned,
            "seed {seed}"
        );
    }
    Ok(())
}

#[derive(Clone)]
struct Model {
    shape: Vec<usize>,
    position: Rc<dyn Fn(Vec<usize>) -> i128>,
}

impl Model {
    fn through(
        &self,
        shape: Vec<usize>,
        source: impl Fn(Vec<usize>) -> Vec<usize> + 'static,
    ) -> Self {
        let position = self.position.clone();
        Self { shape, position: Rc::new(move |index| position(source(index))) }
    }

    fn permute(&self, axes: Vec<usize>) -> Option<Self> {
        let mut sorted = axes.clone();
        sorted.sort_unstable();
        sorted.iter().copied().eq(0..self.shape.len()).then_some(())?;
        Some(self.through(axes.iter().map(|&axis| self.shape[axis]).collect(), move |index| {
            let mut source = index.clone();
            axes.iter().zip(index).for_each(|(&axis, i)| source[axis] = i);
            source
        }))
    }

    fn slice(&self, axis: usize, range: (Bound<usize>, Bound<usize>), step: isize) -> Option<Self> {
        let (len, step) = (*self.shape.get(axis)? as i128, step as i128);
        let place = |bound, included: i128, unbounded| match bound {
            Bound::Included(at) => at as i128 + included,
            Bound::Excluded(at) => at as i128 + 1 - included,
            Bound::Unbounded => unbounded,
        };
        let (start, end) = (place(range.0, 0, 0), place(range.1, 1, len));
        (start <= end && end <= len && step != 0).then_some(())?;
        let (mut shape, first) = (self.shape.clone(), if step > 0 { start } else { end - 1 });
        shape[axis] = ((end - start + step.abs() - 1) / step.abs()) as usize;
        Some(self.through(shape, move |mut index| {
            index[axis] = (first + index[axis] as i128 * step) as usize;
            index
        }))
    }

    fn broadcast_to(&self, shape: Vec<usize>) -> Option<Self> {
        let (own, added) = (self.shape.clone(), shape.len().checked_sub(self.shape.len())?);
        let stretches = own.iter().zip(&shape[added..]).all(|(&own, &len)| own == len || own == 1);
        let source = move |index: Vec<usize>| {
            index[added..].iter().zip(&own).map(|(i, len)| i % len).collect()
        };
        (stretches && is_allowed(&shape)).then(|| self.through(shape, source))
    }

    fn reshape(&self, shape: Vec<usize>) -> Option<Self> {
        let (old, new) = (self.shape.clone(), shape.clone());
        let source = move |index: Vec<usize>| {
            let ravel = |outer, (&i, &len): (&usize, &usize)| outer * len as u128 + i as u128;
            unravel(&old, index.iter().zip(&new).fold(0, ravel))
        };
        (size(&shape) == size(&self.shape) && is_allowed(&shape))
            .then(|| self.through(shape, source))
    }

    /// Reads the first and last element of the view, and a random one.
    fn assert_describes(&self, view: &View<'_>, rng: &mut Rng, seed: u64) -> Result<()> {
        assert_eq!(view.shape(), self.shape, "seed {seed}");
        let Some(last) = size(&self.shape).checked_sub(1) else { return Ok(()) };
        for index in [0, last, rng.u128(..=last)].map(|position| unravel(&self.shape, position)) {
            let element = index
                .iter()
                .enumerate()
                .try_fold(view.clone(), |view, (axis, &i)| view.slice(axis, i..=i, 1))?;
            assert_eq!(element.to_scalar::<u16>()? as i128, (self.position)(index), "seed {seed}");
        }
        Ok(())
    }
}

/// A random call on both.
fn step<'a>(rng: &mut Rng, view: &View<'a>, model: &Model) -> (Result<View<'a>>, Option<Model>) {
    let (rank, mut lens) = (model.shape.len(), model.shape.clone());
    let mut spoil = |numbers: &mut Vec<usize>| {
        rng.shuffle(numbers);
        if rng.u8(..4) == 0 {
            numbers.insert(0, number(rng, 3));
            numbers.truncate(rank + rng.usize(..2));
        }
    };
    let mut axes = (0..rank).collect();
    spoil(&mut axes);
    spoil(&mut lens);
    match rng.u8(..5) {
        0 => (view.permute(&axes), model.permute(axes)),
        1 => (view.reshape(&lens), model.reshape(lens)),
        2 => {
            let own = rng.bool().then_some(1).into_iter().chain(model.shape.clone());
            let stretch = |len| if len == 1 || rng.u8(..20) == 0 { number(rng, 4) } else { len };
            let shape: Vec<_> = own.map(stretch).collect();
            (view.broadcast_to(&shape), model.broadcast_to(shape))
        }
        _ => {
            let mut bound = |small| {
                let at = number(rng, small);
                [Bound::Included(at), Bound::Excluded(at), Bound::Unbounded][rng.usize(..3)]
            };
            let (range, axis, step) = ((bound(2), bound(5)), number(rng, rank + 1), signed(rng, 4));
            (view.slice(axis, range, step), model.slice(axis, range, step))
        }
    }
}

fn raw_parts_and_methods() -> Verdict {
    let (mut views, mut refusals, mut outputs) = (0, 0, 0);
    for seed in 0..4000 {
        let rng = &mut Rng::with_seed(seed);
        let (shape, mut memory) = (shape(rng), (0..MEMORY as u16).collect::<Vec<_>>());
        let stride_count = shape.len() + usize::from(rng.u8(..30) == 0);
        let strides: Vec<_> = (0..stride_count).map(|_| signed(rng, 12)).collect();
        let reach = |(&len, stride): (&usize, &isize)| {
            len.saturating_sub(1) as u128 * stride.unsigned_abs() as u128
        };
        let span = shape.iter().zip(&strides).map(reach).fold(0, u128::saturating_add);
        let is_valid = is_allowed(&shape) && strides.len() == shape.len() && span <= LIMIT;
        if is_valid && span >= MEMORY as u128 / 2 {
            continue;
        }
        let first = memory.as_mut_ptr().wrapping_add(MEMORY / 2).cast();
        // SAFETY: a layout that is not refused stays within the memory, which the tensor owns.
        let tensor = unsafe {
            Tensor::from_raw_parts(&Device::cpu(), first, DType::U16, &shape, &strides, memory)
        };
        assert_eq!(tensor.is_ok(), is_valid, "seed {seed}");
        let Ok(mut tensor) = tensor else { continue };

        let position = move |index: Vec<usize>| {
            let offsets =
                index.iter().zip(&strides).map(|(&i, &stride)| i as i128 * stride as i128);
            offsets.sum::<i128>() + MEMORY as i128 / 2
        };
        let whole = Model { shape, position: Rc::new(position) };
        let (mut view, mut model) = (tensor.view(), whole.clone());
        for _ in 0..6 {
            model.assert_describes(&view, rng, seed)?;
            match step(rng, &view, &model) {
                (Ok(next), Some(expected)) => (view, model, views) = (next, expected, views + 1),
                (Err(_), None) => refusals += 1,
                // Which reshapes need a copy is for the tests in `views`.
                (Err(error), Some(_)) if error.to_string().contains("to_contiguous") => {}
                (found, _) => panic!("seed {seed}: {view:?} gave {found:?}"),
            }
        }

        if tensor.view_mut().copy_from(View::from_slice(&[0u16], &[])?).is_ok() {
            let positions =
                (0..size(&whole.shape)).map(|at| (whole.position)(unravel(&whole.shape, at)));
            assert_eq!(positions.collect::<HashSet<_>>().len(), tensor.len(), "seed {seed}");
            outputs += 1;
        }
    }
    assert!(views.min(refusals).min(outputs) > 1000, "{views}, {refusals} and {outputs}");
    Ok(())
}
