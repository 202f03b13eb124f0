//! A confusion matrix as a heat map. Colour is a cell's share of its row, so rare classes show too.

use super::figure::{FAINT, Figure, INK, Pen};
use super::heat::shade;
use crate::report::{Confusion, amount, share};
use anyhow::Result;
use plotters::style::WHITE;
use plotters::style::text_anchor::HPos::{Center, Left, Right};
use twinops::{Average, Score};

/// With more classes, a cell pools neighbouring ones.
const MAX_CELLS: usize = 500;
const LONGEST_NAME: i32 = 260;
const SMALLEST_TEXT: i32 = 11;

pub fn confusion(confusion: &Confusion) -> Result<Figure> {
    let shown = confusion.shown();
    let pool = shown.len().div_ceil(MAX_CELLS).max(1);
    let cells = shown.len().div_ceil(pool).max(1) as i32;
    let cell = (960 / cells).clamp(SMALLEST_TEXT, 480 / cells.min(10)).min(2000 / cells);
    let side = cell * cells;
    // The sizes of the names, and of the other text.
    let (pen, em) = (Pen::new(cell.clamp(SMALLEST_TEXT, 18), Right), (side / 55).max(18));

    let stride = if cell >= SMALLEST_TEXT { 1 } else { 10 };
    let names: Vec<_> = ((0..).zip(shown.iter().step_by(pool)).step_by(stride))
        .map(|(index, &class)| (index, pen.shortened(&confusion.name(class), LONGEST_NAME)))
        .collect();
    let widest = names.iter().map(|(_, name)| pen.width(name)).fold(0, i32::max);
    let turned = widest + 4 > cell * stride as i32;
    let (left, top) = (3 * em + widest, 3 * em);
    let (right, bottom) = (left + side, top + side);
    let height = bottom + 3 * em + if turned { widest } else { pen.size };
    let mut figure = Figure::new(right + 7 * em, height);

    figure.fill(left - 1..right + 1, top - 1..bottom + 1, FAINT);
    figure.fill(left..right, top..bottom, WHITE);
    draw_cells(&mut figure, (left, top), cell, &filled_cells(confusion, &shown, pool)?);

    for (index, name) in names {
        let middle = index * cell + cell / 2;
        figure.write(&name, (left - 6, top + middle), pen);
        match turned {
            true => figure.write(name, (left + middle, bottom + 6), Pen { turned, ..pen }),
            false => {
                figure.write(name, (left + middle, bottom + pen.size), Pen { align: Center, ..pen })
            }
        }
    }
    let heading = Pen::new(em, Center);
    figure.write(title(confusion), (left + side / 2, em * 3 / 2), heading);
    figure.write("label", (em, top + side / 2), Pen { turned: true, ..heading });
    figure.write("prediction", (left + side / 2, height - em), heading);
    legend(&mut figure, (right + em, top), side, em);
    Ok(figure)
}

/// A cell that is not zero.
struct Cell {
    row: i32,
    column: i32,
    sum: f64,
    /// Of its row.
    share: f64,
}

fn filled_cells(confusion: &Confusion, shown: &[usize], pool: usize) -> Result<Vec<Cell>> {
    let mut cells = Vec::new();
    for (row, labels) in (0..).zip(shown.chunks(pool)) {
        let mut sums = vec![0.0; shown.len().div_ceil(pool)];
        for &label in labels {
            let counts = confusion.row(label)?;
            shown.iter().enumerate().for_each(|(at, &class)| sums[at / pool] += counts[class]);
        }
        let total: f64 = sums.iter().sum();
        let filled = (0..).zip(sums).filter(|&(_, sum)| sum != 0.0);
        cells.extend(filled.map(|(column, sum)| Cell { row, column, sum, share: sum / total }));
    }
    Ok(cells)
}

/// All are labelled alike: with their counts if those fit, else with percentages, else not at all.
fn draw_cells(figure: &mut Figure, (left, top): (i32, i32), side: i32, cells: &[Cell]) {
    let labels: [fn(&Cell) -> String; 2] = [
        |cell| amount(cell.sum),
        |cell| {
            if cell.share < 0.005 { String::new() } else { format!("{:.0}%", 100.0 * cell.share) }
        },
    ];
    let lettering = labels.into_iter().find_map(|label| {
        let mut pens =
            (SMALLEST_TEXT..=(side / 2).min(24)).rev().map(|size| Pen::new(size, Center));
        let pen = pens.find(|pen| cells.iter().all(|cell| pen.width(&label(cell)) < side - 2))?;
        Some((label, pen))
    });
    for cell in cells {
        let (x, y) = (left + cell.column * side, top + cell.row * side);
        figure.fill(x..x + side, y..y + side, shade(cell.share));
        if let Some((label, pen)) = lettering {
            let color = if cell.share > 0.3 { WHITE } else { INK };
            figure.write(label(cell), (x + side / 2, y + side / 2), Pen { color, ..pen });
        }
    }
}

fn title(confusion: &Confusion) -> String {
    let mean = |score| share(confusion.metrics.mean(score, Average::Macro));
    let accuracy = share(confusion.metrics.accuracy());
    format!("accuracy {accuracy}, macro F1 {}, mean IoU {}", mean(Score::F1), mean(Score::IoU))
}

fn legend(figure: &mut Figure, (x, top): (i32, i32), height: i32, em: i32) {
    const STEPS: i32 = 100;
    let level = |step: i32| top + height - step * height / STEPS;
    for step in 0..STEPS {
        let share = (f64::from(step) / f64::from(STEPS)).powi(2);
        figure.fill(x..x + em, level(step + 1)..level(step), shade(share));
    }
    for percent in [0, 1, 10, 25, 50, 100] {
        let step = (percent * STEPS * STEPS / 100i32).isqrt();
        figure.write(
            format!("{percent}%"),
            (x + em * 4 / 3, level(step)),
            Pen::new(em * 5 / 6, Left),
        );
    }
    let pen = Pen { turned: true, ..Pen::new(em, Center) };
    figure.write("share of the row", (x + em * 9 / 2, top + height / 2), pen);
}
