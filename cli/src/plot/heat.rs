//! A matrix as a heat map.

use super::axis::Axis;
use super::figure::{Figure, Pen};
use super::histogram::finite_ends;
use crate::output::value::{reals, values};
use crate::report::Joint;
use anyhow::{Result, ensure};
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos::{Center, Left};
use twinops::{DType, Tensor, astype, sum};

/// With more on an axis, neighbouring cells are summed.
const MAX_CELLS: usize = 256;
const EM: i32 = 18;

/// A name, and the edges of the cells.
type Side = (String, Vec<f64>);

/// The first two coordinates, summed over any others; or each slice's histogram, as a row.
pub fn joint(joint: &Joint, is_log: bool) -> Result<Figure> {
    let (shape, title) = (joint.counts.shape(), joint.title());
    let side = |k: usize| anyhow::Ok((joint.names[k].clone(), reals(&joint.edges[k])?));
    if joint.edges.len() > 1 {
        let plane = sum(&joint.counts, &Vec::from_iter(2..shape.len())[..])?;
        return draw(
            &title,
            &plane.permute(&[1, 0])?.to_contiguous()?,
            [side(0)?, side(1)?],
            is_log,
        );
    }
    let bins = shape[shape.len() - 1];
    let across = if joint.edges[0].len() == bins + 1 {
        side(0)?
    } else {
        numbered("bin, of each slice's own range", bins)
    };
    draw(&title, &joint.counts, [across, numbered("slice", joint.counts.len() / bins)], is_log)
}

/// The last axis runs across.
pub fn elements(tensor: &Tensor, is_log: bool) -> Result<Figure> {
    let columns = tensor.shape().last().copied().unwrap_or(1).max(1);
    let sides = [numbered("column", columns), numbered("row", tensor.len() / columns)];
    draw(
        &format!("{} {:?}", tensor.dtype(), tensor.shape()),
        &astype(tensor, DType::F64)?,
        sides,
        is_log,
    )
}

fn numbered(name: &str, count: usize) -> Side {
    (name.into(), (0..=count).map(|edge| edge as f64).collect())
}

/// `cells` are contiguous, with the rows from the bottom up.
fn draw(title: &str, cells: &Tensor, sides: [Side; 2], is_log: bool) -> Result<Figure> {
    ensure!(!cells.is_empty(), "the result is empty");
    let lens = sides.each_ref().map(|(_, edges)| edges.len() - 1);
    let pools = lens.map(|len| len.div_ceil(MAX_CELLS));
    let mut sums = vec![0.0; MAX_CELLS * MAX_CELLS];
    for (at, value) in values(cells)?.enumerate() {
        sums[at / lens[0] / pools[1] * MAX_CELLS + at % lens[0] / pools[0]] += value?.real();
    }
    let (mut figure, top, bottom, right) =
        (Figure::new(900, 720), 3 * EM, 720 - 4 * EM, 900 - 8 * EM);
    let upright = Axis::linear(finite_ends(&sides[1].1), bottom..top);
    let left = 3 * EM + upright.label_width(EM);
    let axes = [Axis::linear(finite_ends(&sides[0].1), left..right), upright];
    let depth = Axis::of_heights(&sums, is_log, bottom..top);
    let colour = |y: i32| shade((f64::from(bottom - y) / f64::from(bottom - top)).powi(2));
    for (at, &sum) in sums.iter().enumerate().filter(|(_, sum)| **sum != 0.0 && !sum.is_nan()) {
        let span = |k: usize, cell: usize| {
            let [a, b] =
                [cell, cell + 1].map(|edge| axes[k].at(sides[k].1[(edge * pools[k]).min(lens[k])]));
            a.min(b)..a.max(b).max(a.min(b) + 1)
        };
        figure.fill(span(0, at % MAX_CELLS), span(1, at / MAX_CELLS), colour(depth.at(sum)));
    }
    axes[0].draw_level(&mut figure, bottom, EM);
    axes[1].draw_upright(&mut figure, left..right, EM, false);
    let key = 900 - 2 * EM..900 - EM;
    (top..bottom).for_each(|y| figure.fill(key.clone(), y..y + 1, colour(y)));
    depth.draw_upright(&mut figure, key, EM, false);

    let (heading, pen) = (Pen::new(EM, Left), Pen::new(EM, Center));
    figure.write(heading.shortened(title, 900 - 2 * EM), (EM, EM * 3 / 2), heading);
    figure.write(pen.shortened(&sides[0].0, right - left), ((left + right) / 2, 720 - EM), pen);
    figure.write(
        pen.shortened(&sides[1].0, bottom - top),
        (EM, (top + bottom) / 2),
        Pen { turned: true, ..pen },
    );
    Ok(figure)
}

/// From pale to dark blue. The root lets a mistake of a few percent be seen.
pub(super) fn shade(share: f64) -> RGBColor {
    let depth = share.clamp(0.0, 1.0).sqrt();
    let mix = |pale: f64, dark: f64| (pale + (dark - pale) * depth) as u8;
    RGBColor(mix(236.0, 8.0), mix(244.0, 58.0), mix(252.0, 128.0))
}
