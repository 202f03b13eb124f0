//! A classifier's ROC curves, precision-recall curves and reliability diagram, side by side.

use super::axis::Axis;
use super::figure::{FAINT, Figure, Pen};
use super::histogram::BLUE;
use crate::output::terminal::one_line;
use crate::report::{Judged, share};
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos::{Center, Left};
use std::iter::once;
use twinops::{Areas, Curve};

const EM: i32 = 16;
const SIDE: i32 = 22 * EM;
const PANEL: i32 = SIDE + 7 * EM;
const TOP: i32 = 4 * EM;
const LEGEND: i32 = TOP + SIDE + 5 * EM;
const COLORS: [RGBColor; 10] = [
    BLUE,
    RGBColor(226, 124, 32),
    RGBColor(56, 150, 70),
    RGBColor(200, 56, 56),
    RGBColor(134, 94, 180),
    RGBColor(132, 88, 70),
    RGBColor(216, 112, 186),
    RGBColor(110, 110, 110),
    RGBColor(166, 166, 40),
    RGBColor(32, 172, 190),
];

/// A square from 0 to 1 on both axes.
struct Square([Axis; 2]);

impl Square {
    fn draw(figure: &mut Figure, panel: i32, [title, across, upward]: [&str; 3]) -> Self {
        let (left, bottom, pen) = (panel * PANEL + 5 * EM, TOP + SIDE, Pen::new(EM, Center));
        let [x, y] =
            [left..left + SIDE, bottom..TOP].map(|pixels| Axis::linear([0.0, 1.0], pixels));
        y.draw_upright(figure, left..left + SIDE, EM, true);
        x.draw_level(figure, bottom, EM);
        figure.write(title, (left + SIDE / 2, 2 * EM), Pen::new(EM * 5 / 4, Center));
        figure.write(across, (left + SIDE / 2, bottom + EM * 5 / 2), pen);
        figure.write(upward, (left - EM * 7 / 2, TOP + SIDE / 2), Pen { turned: true, ..pen });
        Self([x, y])
    }

    /// Undefined points are left out.
    fn trace(
        &self,
        figure: &mut Figure,
        points: impl IntoIterator<Item = (f64, f64)>,
        color: RGBColor,
    ) {
        let defined = points.into_iter().filter(|(x, y)| !(x + y).is_nan());
        figure.join(defined.map(|(x, y)| (self.0[0].at(x), self.0[1].at(y))), color);
    }
}

/// The false positive rate, recall and precision at each threshold.
fn rates(curve: &Curve) -> impl Iterator<Item = [f64; 3]> {
    let [positives, negatives] = [&curve.true_positives, &curve.false_positives]
        .map(|counts| counts.last().map_or(0.0, |&all| all as f64));
    let counts = curve
        .true_positives
        .iter()
        .zip(&curve.false_positives)
        .map(|(&hits, &others)| (hits as f64, others as f64));
    counts.map(move |(hits, others)| [others / negatives, hits / positives, hits / (hits + others)])
}

pub fn curves(judged: &Judged) -> Figure {
    let (panels, line) = (2 + i32::from(judged.reliability.is_some()), EM * 3 / 2);
    let mut figure = Figure::new(panels * PANEL, LEGEND + line * judged.curves.len() as i32);
    let roc = Square::draw(&mut figure, 0, ["ROC", "false positive rate", "true positive rate"]);
    let precision_recall =
        Square::draw(&mut figure, 1, ["Precision and recall", "recall", "precision"]);
    let diagonal = [(0.0, 0.0), (1.0, 1.0)];
    roc.trace(&mut figure, diagonal, FAINT);
    for ((row, color), (class, curve)) in (0..).zip(COLORS).zip(&judged.curves) {
        roc.trace(&mut figure, once((0.0, 0.0)).chain(rates(curve).map(|[x, y, _]| (x, y))), color);
        // In steps, whose area is the average precision.
        let mut before = 0.0;
        let steps = rates(curve)
            .map(|[_, x, y]| [(std::mem::replace(&mut before, x), y), (x, y)])
            .filter(|[start, end]| end.0 > start.0)
            .flatten();
        precision_recall.trace(&mut figure, steps, color);

        let areas = class.map_or_else(|| Areas::mean(&judged.areas), |class| judged.areas[class]);
        let (pen, y) = (Pen { color, ..Pen::new(EM, Left) }, LEGEND + row * line);
        let name = class.map_or("all classes pooled; their macro means".into(), |class| {
            pen.shortened(&one_line(&judged.names[class]), SIDE)
        });
        let [roc_auc, precision] =
            [areas.roc_auc, areas.average_precision].map(|area| share(area.value));
        figure.write(
            format!("{name}: ROC-AUC {roc_auc}, average precision {precision}"),
            (5 * EM, y),
            pen,
        );
    }
    if let Some(seen) = &judged.reliability {
        let title = format!("Reliability: error {}", share(seen.calibration_error()));
        let square =
            Square::draw(&mut figure, 2, [&title, "mean probability", "share that came true"]);
        let points = Vec::from_iter(
            seen.diagram()
                .iter()
                .filter(|bin| bin.count > 0)
                .map(|bin| (bin.confidence, bin.accuracy)),
        );
        square.trace(&mut figure, diagonal, FAINT);
        for (x, y) in points.iter().map(|&(x, y)| (square.0[0].at(x), square.0[1].at(y))) {
            figure.fill(x - 3..x + 3, y - 3..y + 3, BLUE);
        }
        square.trace(&mut figure, points, BLUE);
    }
    figure
}
