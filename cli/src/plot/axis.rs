//! From values to pixels, with ticks at round numbers.

use super::figure::{FAINT, Figure, INK, Pen};
use plotters::style::text_anchor::HPos::{Center, Right};
use std::ops::Range;

#[derive(Clone)]
pub struct Axis {
    /// The values at the two ends, or their logarithms.
    ends: [f64; 2],
    is_log: bool,
    /// The pixels at the two ends.
    pub pixels: Range<i32>,
}

impl Axis {
    pub fn linear([low, high]: [f64; 2], pixels: Range<i32>) -> Self {
        let ends = if low < high { [low, high] } else { [low - 0.5, low.next_up() + 0.5] };
        Self { ends, is_log: false, pixels }
    }

    /// For the heights of bars. It has 0 on it or, with `is_log`, whole powers of ten at its ends.
    pub fn of_heights(heights: &[f64], is_log: bool, pixels: Range<i32>) -> Self {
        let finite = || heights.iter().copied().filter(|height| height.is_finite());
        let (low, high) = (finite().fold(0.0, f64::min), finite().fold(0.0, f64::max));
        if is_log && high > 0.0 {
            let least = finite().filter(|&height| height > 0.0).fold(high, f64::min);
            let ends = [(least.log10() - 0.1).floor(), high.log10().ceil()];
            return Self { ends, is_log, pixels };
        }
        let high = if low == high { 1.0 } else { high };
        let step = round_step((high / 2.0 - low / 2.0) / 2.5);
        let ends = [(low / step).floor(), (high / step).ceil()]
            .map(|steps| (steps * step).clamp(f64::MIN, f64::MAX));
        Self::linear(ends, pixels)
    }

    /// A value past an end is at that end.
    pub fn at(&self, value: f64) -> i32 {
        let ([low, high], value) =
            (self.ends, if self.is_log { value.max(0.0).log10() } else { value });
        // In halves, as the whole span may be too large for a float.
        let share = ((value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0)).clamp(0.0, 1.0);
        self.pixels.start + (share * f64::from(self.pixels.end - self.pixels.start)).round() as i32
    }

    /// At most about `most` values, with their labels.
    fn ticks(&self, most: i32) -> Vec<(f64, String)> {
        let [low, high] = self.ends;
        let step = round_step((high / 2.0 - low / 2.0) / f64::from(most) * 2.0);
        let step = if self.is_log { step.max(1.0) } else { step };
        let first = (low / step - 1e-9).ceil();
        let multiples = (0..=most + 1).map(|k| (first + f64::from(k)) * step + 0.0);
        let tick = |value: f64| match self.is_log {
            true => (10f64.powf(value), label(10f64.powf(value), 10f64.powf(value))),
            false => (value, label(value, step)),
        };
        multiples.take_while(|value| value - high <= step * 1e-9).map(tick).collect()
    }

    /// Of the widest label of an upright axis.
    pub fn label_width(&self, em: i32) -> i32 {
        self.ticks(5).iter().map(|(_, label)| Pen::new(em, Right).width(label)).fold(0, i32::max)
    }

    /// Labels on the left of `across`, and with `has_grid` lines over it.
    pub fn draw_upright(&self, figure: &mut Figure, across: Range<i32>, em: i32, has_grid: bool) {
        for (value, label) in self.ticks(5) {
            let (y, end) = (self.at(value), if has_grid { across.end } else { across.start });
            figure.fill(across.start - em / 4..end, y..y + 1, FAINT);
            figure.write(label, (across.start - em / 2, y), Pen::new(em, Right));
        }
    }

    /// A line at `y`, with as many labels below it as fit.
    pub fn draw_level(&self, figure: &mut Figure, y: i32, em: i32) {
        let (pen, Range { start, end }) = (Pen::new(em, Center), self.pixels.clone());
        let fit = |ticks: &Vec<(f64, String)>| {
            let widest = ticks.iter().map(|(_, label)| pen.width(label)).fold(0, i32::max);
            (widest + 2 * em) * ticks.len() as i32 <= end - start
        };
        figure.fill(start..end, y..y + 1, INK);
        for (value, label) in
            (2..=10).rev().map(|most| self.ticks(most)).find(fit).unwrap_or_default()
        {
            let (x, half) = (self.at(value), pen.width(&label) / 2);
            figure.fill(x..x + 1, y..y + em / 3, INK);
            figure.write(label, (x.min(end + em - half).max(start - em + half), y + em), pen);
        }
    }
}

/// The least of 1, 2 and 5 times a power of ten that is at least `least`.
fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    let step = [1.0, 2.0, 5.0, 10.0]
        .into_iter()
        .map(|digit| digit * power)
        .find(|step| step * (1.0 + 1e-9) >= least);
    step.filter(|step| step.is_normal()).unwrap_or(least.max(f64::MIN_POSITIVE))
}

/// A multiple of `step`, without the noise of its last digits.
fn label(value: f64, step: f64) -> String {
    let place = |number: f64| (number.abs().log10() + 1e-9).floor() as i32;
    match value.abs() {
        0.0 => "0".into(),
        1e-4..1e7 => format!("{value:.*}", (-place(step)).clamp(0, 20) as usize),
        _ => format!("{value:.*e}", (place(value) - place(step)).clamp(0, 16) as usize),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis) -> String {
        Vec::from_iter(axis.ticks(5).into_iter().map(|(_, label)| label)).join(" ")
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(labels(Axis::linear([-3.082_16, 1.9], 0..100)), "-3 -2 -1 0 1");
        assert_eq!(labels(Axis::linear([0.1, 0.33], 0..100)), "0.10 0.15 0.20 0.25 0.30");
        assert_eq!(labels(Axis::linear([f64::MIN, f64::MAX], 0..100)), "-1e308 0 1e308");
        assert_eq!(labels(Axis::of_heights(&[-1.0, 7.0, f64::NAN], false, 0..100)), "-2 0 2 4 6 8");
        assert_eq!(labels(Axis::of_heights(&[0.0, 1.0, 700.0], true, 0..100)), "0.1 1 10 100 1000");
    }
}
