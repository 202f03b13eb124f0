//! Chains of views, against a model that moves every element.

use crate::support::{assert_refused, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use fastrand::Rng;
use libtest_mimic::Trial;
use std::ops::Range;
use twinops::{DType, Device, Tensor, View};

pub fn trials() -> Vec<Trial> {
    let tests = named![reads_match_the_model, writes_match_the_model, bad_views_are_refused];
    on_each(Target::ALL, "views", tests)
}

#[derive(Debug)]
enum Step {
    Permute(Vec<usize>),
    Slice(usize, Range<usize>, isize),
    Broadcast(Vec<usize>),
    Reshape(Vec<usize>),
}

/// A view of the numbers from 0, so that each element is also its own address.
struct Model {
    shape: Vec<usize>,
    elements: Vec<i32>,
}

fn indices(shape: &[usize]) -> Vec<Vec<usize>> {
    shape.iter().fold(vec![Vec::new()], |outer, &len| {
        outer.iter().flat_map(|index| (0..len).map(|last| [index, &[last][..]].concat())).collect()
    })
}

impl Model {
    fn random(rng: &mut Rng) -> Self {
        let shape: Vec<_> = (0..rng.usize(..5)).map(|_| rng.usize(1..7)).collect();
        Self { elements: (0..shape.iter().product::<usize>() as i32).collect(), shape }
    }

    fn at(&self, index: &[usize]) -> i32 {
        self.elements[index.iter().zip(&self.shape).fold(0, |outer, (i, len)| outer * len + i)]
    }

    fn rearranged(&self, shape: Vec<usize>, source: impl Fn(Vec<usize>) -> Vec<usize>) -> Self {
        let elements = indices(&shape).into_iter().map(|index| self.at(&source(index))).collect();
        Self { shape, elements }
    }

    /// `None` for a reshape that would need a copy.
    fn after(&self, step: &Step) -> Option<Self> {
        Some(match step {
            Step::Permute(axes) => {
                self.rearranged(axes.iter().map(|&axis| self.shape[axis]).collect(), |index| {
                    let mut source = index.clone();
                    axes.iter().zip(index).for_each(|(&axis, i)| source[axis] = i);
                    source
                })
            }
            &Step::Slice(axis, ref range, step) => {
                let mut kept: Vec<_> = range.clone().collect();
                if step < 0 {
                    kept.reverse();
                }
                let kept: Vec<_> = kept.into_iter().step_by(step.unsigned_abs()).collect();
                let mut shape = self.shape.clone();
                shape[axis] = kept.len();
                self.rearranged(shape, |mut index| {
                    index[axis] = kept[index[axis]];
                    index
                })
            }
            Step::Broadcast(shape) => self.rearranged(shape.clone(), |index| {
                let own = &index[shape.len() - self.shape.len()..];
                own.iter().zip(&self.shape).map(|(i, len)| i % len).collect()
            }),
            Step::Reshape(shape) => {
                let reshaped = Self { shape: shape.clone(), elements: self.elements.clone() };
                return reshaped.has_strides().then_some(reshaped);
            }
        })
    }

    /// Whether a step along an axis always moves by the same amount.
    fn has_strides(&self) -> bool {
        (0..self.shape.len()).all(|axis| {
            let inner = indices(&self.shape).into_iter().filter(|index| index[axis] > 0);
            let strides = inner.map(|mut index| {
                let here = self.at(&index);
                index[axis] -= 1;
                here - self.at(&index)
            });
            strides.collect::<std::collections::HashSet<_>>().len() <= 1
        })
    }

    fn random_step(&self, rng: &mut Rng) -> Step {
        let (rank, len) = (self.shape.len(), self.elements.len());
        match rng.u32(..6) {
            0..3 if rank > 0 => {
                let axis = rng.usize(..rank);
                let len = self.shape[axis];
                let range = rng.usize(..=len / 2)..len - rng.usize(..=len / 3);
                Step::Slice(axis, range, [1, 1, -1, -1, 2, -2, 3][rng.usize(..7)])
            }
            3 if rank < 8 && len < 200 => {
                let outer = rng.bool().then_some(1).into_iter().chain(self.shape.clone());
                let stretched = outer.map(|len| if len == 1 { rng.usize(1..4) } else { len });
                Step::Broadcast(stretched.collect())
            }
            4 => {
                let mut shape = vec![len];
                for _ in 0..rng.usize(..5) {
                    let factors: Vec<_> = (1..=6).filter(|factor| shape[0] % factor == 0).collect();
                    let factor = factors[rng.usize(..factors.len())];
                    shape[0] /= factor;
                    shape.push(factor);
                }
                Step::Reshape(shape)
            }
            _ => {
                let mut axes: Vec<_> = (0..rank).collect();
                rng.shuffle(&mut axes);
                Step::Permute(axes)
            }
        }
    }
}

fn reads_match_the_model(device: &Device) -> Verdict {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let mut model = Model::random(rng);
        let base = tensor(device, &model.elements, &model.shape)?;
        let mut view = base.view();
        for _ in 0..6 {
            let step = model.random_step(rng);
            let next = match &step {
                Step::Permute(axes) => view.permute(axes),
                Step::Slice(axis, range, step) => view.slice(*axis, range.clone(), *step),
                Step::Broadcast(shape) => view.broadcast_to(shape),
                Step::Reshape(shape) => view.reshape(shape),
            };
            match model.after(&step) {
                Some(expected) => (view, model) = (next?, expected),
                None => assert_refused(next, "invalid_argument", "to_contiguous"),
            }
            let found = (view.shape(), view.to_vec::<i32>()?);
            assert_eq!(found, (&model.shape[..], model.elements.clone()), "seed {seed}, {step:?}");
            let is_dense = model.elements.windows(2).all(|pair| pair[1] == pair[0] + 1);
            assert_eq!(view.is_contiguous(), is_dense, "seed {seed}, {step:?}");
            if let Some(&first) = model.elements.first() {
                assert_eq!(view.as_ptr().addr(), base.as_ptr().addr() + 4 * first as usize);
            }
        }
    }
    Ok(())
}

fn writes_match_the_model(device: &Device) -> Verdict {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let mut model = Model::random(rng);
        let mut expected = model.elements.clone();
        let mut base = tensor(device, &expected, &model.shape)?;
        let mut view = base.view_mut();
        for _ in 0..4 {
            let step = model.random_step(rng);
            let Some(next) = model.after(&step) else { continue };
            view = match step {
                Step::Permute(axes) => view.permute(&axes),
                Step::Slice(axis, range, step) => view.slice(axis, range, step),
                Step::Reshape(shape) => view.reshape(&shape),
                Step::Broadcast(_) => continue,
            }?;
            model = next;
        }
        let written: Vec<_> = model.elements.iter().map(|_| rng.i32(..0)).collect();
        view.copy_from(View::from_slice(&written, &model.shape)?)?;
        model.elements.iter().zip(written).for_each(|(&at, value)| expected[at as usize] = value);
        assert_eq!(base.to_vec::<i32>()?, expected, "seed {seed}");
    }
    Ok(())
}

fn bad_views_are_refused(device: &Device) -> Verdict {
    const INVALID: &str = "invalid_argument";
    let x = Tensor::zeros(device, DType::U8, &[2, 3])?;
    for axes in [&[0][..], &[0, 0], &[0, 2], &[0, 1, 2]] {
        assert_refused(x.permute(axes), INVALID, "is not an order of the axes of [2, 3]");
    }
    assert_refused(x.slice(2, .., 1), INVALID, "no axis 2");
    assert_refused(x.slice(1, ..4, 1), INVALID, "0..4");
    assert_refused(x.slice(1, ..=usize::MAX, 1), INVALID, "axis 1");
    assert_refused(x.slice(1, .., 0), INVALID, "steps of 0");
    assert_refused(x.broadcast_to(&[3]), "shape_mismatch", "[2, 3] and [3]");
    assert_refused(x.broadcast_to(&[usize::MAX, 2, 3]), INVALID, "2^46");
    assert_refused(x.reshape(&[5]), "shape_mismatch", "[2, 3] and [5]");
    assert_refused(x.reshape(&[1, 1, 1, 1, 1, 1, 1, 2, 3]), INVALID, "more than 8 axes");

    let x = vector(device, &[1u8, 2, 3])?;
    assert_eq!(x.slice(0, .., isize::MIN)?.to_vec::<u8>()?, [3]);
    assert_eq!(x.slice(0, .., isize::MAX)?.to_vec::<u8>()?, [1]);
    Ok(())
}
