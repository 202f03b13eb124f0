//! More samples, cells and samples in a cell than 32 bits can number.

use crate::large::{LargeTest, Scale, assert_holds, constant_row, filled, set};
use crate::support::{assert_refused, vector};
use crate::target::{Verdict, named};
use twinops::{ConfusionOptions, DType, Device, confusion_matrix, confusion_matrix_into};

pub const TESTS: &[LargeTest] = named![confusion_samples, confusion_cells, one_cell];

fn confusion_samples(device: &Device, scale: &Scale) -> Verdict {
    let (labels, usual) = (scale.marked(device, 0u8, 1)?, scale.len() as i64 - 3);
    assert_eq!(confusion_matrix(&labels, &labels, 2)?.to_vec::<i64>()?, [usual, 0, 0, 3]);
    let (mut predictions, weights) =
        (scale.marked(device, 1i16, 0)?, scale.marked(device, -2i8, 7)?);
    let matrix =
        confusion_matrix(&labels, &predictions, ConfusionOptions::new().weights(&weights))?;
    assert_eq!(matrix.to_vec::<i64>()?, [0, -2 * usual, 21, 0]);
    set(&mut predictions, scale.limit() + 1, 2i16)?;
    let refusal = confusion_matrix(&labels, &predictions, 2);
    assert_refused(refusal, "label_out_of_range", &format!("[{}]", scale.limit() + 1));
    Ok(())
}

fn confusion_cells(device: &Device, scale: &Scale) -> Verdict {
    let (classes, last) = (scale.side + 1, scale.side);
    let cells = [[last / 2, 5], [last, 5], [last, last]];
    let [labels, predictions] =
        [0, 1].map(|side| vector(device, &cells.map(|cell| cell[side] as u32)));
    let mut matrix = filled(device, -1i32, &[classes; 2])?;
    confusion_matrix_into(labels?, predictions?, classes, &mut matrix)?;
    Ok(assert_holds(&matrix, 0, &cells.map(|[row, column]| (row * classes + column, 1)))?)
}

fn one_cell(device: &Device, scale: &Scale) -> Verdict {
    let ([few, some, many], shape) = (scale.classes, scale.repeated_rows());
    let samples = (shape[0] * shape[1]) as i64;
    for (dtype, classes, prediction, weights) in [
        (DType::U8, few, 1, None),
        (DType::U8, some, 2, None),
        (DType::U8, 250, 1, None),
        (DType::U8, 250, 2, None),
        (DType::I32, few, 2, None),
        (DType::I32, many, 1, None),
        (DType::I32, many, 2, None),
        (DType::U8, few, 1, Some(DType::U8)),
        (DType::U8, many, 1, Some(DType::U8)),
        (DType::U8, many, 2, Some(DType::I64)),
        (DType::U8, few, 2, Some(DType::F32)),
        (DType::U8, many, 1, Some(DType::F16)),
        (DType::U8, many, 2, Some(DType::F64)),
    ] {
        let (labels, predictions) = (
            constant_row(device, scale, dtype, 1)?,
            constant_row(device, scale, dtype, prediction)?,
        );
        let (labels, predictions) =
            (labels.broadcast_to(&shape)?, predictions.broadcast_to(&shape)?);
        let threes = constant_row(device, scale, weights.unwrap_or(dtype), 3)?;
        let (options, threes) = (ConfusionOptions::from(classes), threes.broadcast_to(&shape)?);
        let options = if weights.is_some() { options.weights(&threes) } else { options };
        let matrix = confusion_matrix(&labels, &predictions, options)?;
        let cell = classes + usize::from(prediction);
        match weights.map(DType::is_float) {
            None => assert_holds(&matrix, 0, &[(cell, samples)]),
            Some(false) => assert_holds(&matrix, 0, &[(cell, 3 * samples)]),
            Some(true) => assert_holds(&matrix, 0.0, &[(cell, 3.0 * samples as f64)]),
        }?;
    }
    Ok(())
}
