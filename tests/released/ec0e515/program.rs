//! Calls as programs write them, which lean on type inference and coercions that a signature does
//! not show.

use ndarray::{Array2, array};
use twinops::{
    Average, BinaryOp, ConfusionAccumulator, ConfusionOptions, DType, Device, HistogramAccumulator,
    HistogramOptions, Metrics, Outliers, Result, Score, SimulatorOptions, Tensor, View, ViewMut,
    broadcast, broadcast_in_place, broadcast_into, confusion_matrix, defer_checks, gather_nd,
    hamming, hamming_pairs, hamming_rows, hamming_search, histogram, min_max, pack_bits,
};

#[test]
fn ops_chain_on_the_cpu_and_the_simulator() -> Result<()> {
    let simulator = Device::simulator(SimulatorOptions::tiny().seed(1))?;
    for (device, name) in [(Device::cpu(), "cpu"), (simulator, "sim")] {
        assert_eq!(device.to_string(), name);
        let x =
            View::from_slice(&[0.5f32, 1.0, 1.5, 3.0, 2.5, 0.0], &[2, 3])?.to_device(&device)?;
        let doubled = broadcast(BinaryOp::Multiply, &x.slice(1, 1.., 1)?, 2.0)?;
        let result = histogram(&doubled, HistogramOptions::new(3).range(0.0, 6.0))?;
        assert_eq!(result.counts.to_vec::<i64>()?, [1, 2, 1]);
        assert_eq!(result.edges.to_vec::<f32>()?, [0.0, 2.0, 4.0, 6.0]);

        let indices = View::from_slice(&[1, -3], &[1, 2])?.to_device(&device)?;
        assert_eq!(defer_checks(|| gather_nd(&x, indices, 0))?.to_vec::<f32>()?, [3.0]);
    }
    Ok(())
}

#[test]
fn results_go_into_tensors_slices_and_arrays() -> Result<()> {
    let mut tensor = Tensor::zeros(&Device::cpu(), DType::I32, &[2])?;
    broadcast_into(BinaryOp::Subtract, 10, &Tensor::from_vec(vec![1, 2], &[2])?, &mut tensor)?;
    assert_eq!(tensor.as_slice(), Some(&[9, 8][..]));

    let mut slice = [1, 2];
    broadcast_in_place(BinaryOp::Add, ViewMut::from_slice(&mut slice, &[2])?, &tensor)?;
    assert_eq!(slice, [10, 10]);

    let (source, mut target) = (array![[1u8, 2], [3, 4]], Array2::<u8>::zeros((2, 2)));
    ViewMut::from_ndarray(&mut target)?.copy_from(View::from_ndarray(source.t())?)?;
    let copy: Array2<u8> = View::from_ndarray(&target)?.to_ndarray()?;
    assert_eq!(copy, array![[1, 3], [2, 4]]);
    Ok(())
}

#[test]
fn codes_are_packed_compared_and_searched() -> Result<()> {
    let codes = pack_bits(View::from_slice(&[1.0, -1.0, 1.0, 1.0], &[2, 2])?)?;
    assert_eq!(codes.to_vec::<u8>()?, [0x80, 0xc0]);
    let reversed = codes.slice(0, .., -1)?;
    assert_eq!(hamming(&codes, &reversed)?.to_scalar::<i64>()?, 2);
    assert_eq!(hamming_rows(&codes, &reversed)?.to_vec::<i32>()?, [1, 1]);
    assert_eq!(hamming_pairs(&codes, &reversed)?.to_vec::<i32>()?, [1, 0, 0, 1]);
    let nearest = hamming_search(&codes, reversed, 1)?;
    assert_eq!(nearest.ids.to_vec::<i64>()?, [1, 0]);
    assert_eq!(nearest.distances.to_vec::<i32>()?, [0, 0]);
    Ok(())
}

#[test]
fn a_model_is_evaluated() -> Result<()> {
    let labels = View::from_slice(&[0u8, 1, 1, 255], &[4])?;
    let predictions = View::from_slice(&[0u8, 1, 0, 1], &[4])?;
    let options = ConfusionOptions::new().classes(2).ignore_label(255);
    let matrix = confusion_matrix(&labels, &predictions, options)?;
    assert_eq!(matrix.to_vec::<i64>()?, [1, 0, 1, 1]);
    assert_eq!(Metrics::of(&matrix)?.mean(Score::IoU, Average::Macro), 0.5);

    let weights = View::from_slice(&[0.5f32, 1.0, 2.0, 4.0], &[4])?;
    let weighted = confusion_matrix(&labels, &predictions, options.weights(&weights))?;
    assert_eq!(weighted.to_vec::<f64>()?, [0.5, 0.0, 2.0, 1.0]);

    let mut totals = ConfusionAccumulator::from_counts(&Device::cpu(), 2, matrix)?;
    totals.update(&predictions, &predictions)?;
    assert_eq!(totals.counts()?.to_vec::<i64>()?, [3, 0, 1, 3]);
    Ok(())
}

#[test]
fn batches_are_binned_over_their_extremes() -> Result<()> {
    let batch = View::from_slice(&[0.0, 1.0, 4.0], &[3])?;
    let options = HistogramOptions::new(2).range_of(min_max(&batch)?);
    let mut totals = HistogramAccumulator::new(&Device::cpu(), DType::F64, options)?;
    totals.update(&batch)?;
    totals.update(View::from_slice(&[f64::NAN, 5.0, 6.0], &[3])?)?;
    assert_eq!(totals.histogram()?.counts.to_vec::<i64>()?, [2, 1]);
    assert_eq!(totals.outliers()?, Outliers { nan: 1, underflow: 0, overflow: 2 });
    assert_eq!(histogram(batch, 2)?.counts.to_vec::<i64>()?, [2, 1]);
    Ok(())
}
