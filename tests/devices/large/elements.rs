//! Inputs and outputs with more elements than 32 bits can number, all of them in memory.

use super::{Scale, Test, assert_holds, differences, filled, ramp, set};
use crate::support::{assert_refused, tensor, vector};
use crate::target::{Verdict, named};
use twinops::{
    BinaryOp, ConfusionAccumulator, ConfusionOptions, DType, Device, HistogramAccumulator,
    HistogramOptions, Tensor, broadcast, broadcast_in_place, confusion_matrix,
    confusion_matrix_into, f16, gather_nd, hamming, hamming_pairs, hamming_rows, hamming_search,
    histogram, histogram_into, min_max, pack_bits,
};

pub const TESTS: &[Test] = named![
    histogram_samples,
    histogram_bins,
    confusion_samples,
    confusion_cells,
    gather_data_and_slices,
    gather_tuples,
    hamming_total_and_rows,
    hamming_longest_rows,
    hamming_all_pairs,
    broadcast_in_a_line,
    broadcast_in_a_plane,
    accumulated_batches,
    search_codes,
    search_results,
    packed_bits,
    transfers,
];

fn histogram_samples(device: &Device, scale: &Scale) -> Verdict {
    let check = |x: &Tensor| {
        let result = histogram(x, 2)?;
        assert_eq!(result.counts.to_vec::<i64>()?, [scale.len() as i64 - 3, 3], "{x:?}");
        assert_eq!(differences(&result.edges, &vector(device, &[1u8, 3, 5])?)?, 0, "{x:?}");
        Verdict::Ok(())
    };
    check(&scale.marked(device, 1u8, 5)?)?;
    check(&scale.marked(device, f16::ONE, f16::from_f32(5.0))?)?;
    let mut x = scale.marked(device, 1f32, 5.0)?;
    check(&x)?;
    set(&mut x, scale.limit() + 1, -2f32)?;
    assert_eq!(min_max(&x)?.range(), Some((-2.0, 5.0)));
    set(&mut x, scale.limit() + 1, f32::NAN)?;
    assert_refused(histogram(&x, 2), "non_finite_range", &format!("[{}]", scale.limit() + 1));
    Ok(())
}

fn histogram_bins(device: &Device, scale: &Scale) -> Verdict {
    let x = vector(device, &scale.marks().map(|bin| bin as u64))?;
    let mut counts = filled(device, -1i32, &[scale.len()])?;
    let options = HistogramOptions::new(scale.len()).range(0.0, scale.len() as f64);
    let edges = histogram_into(&x, options, &mut counts)?;
    let last_edges = edges.slice(0, scale.len() - 1.., 1)?.to_vec::<f64>()?;
    assert_eq!(last_edges, [scale.len() as f64 - 1.0, scale.len() as f64]);
    Ok(assert_holds(&counts, 0, &scale.marks().map(|bin| (bin, 1)))?)
}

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

fn gather_data_and_slices(device: &Device, scale: &Scale) -> Verdict {
    let (data, limit) = (scale.marked(device, 1u8, 2)?, scale.limit() as i64);
    let indices =
        tensor(device, &[limit, limit + 1, -1, limit / 2, -(scale.len() as i64)], &[5, 1])?;
    assert_eq!(gather_nd(&data, &indices, 0)?.to_vec::<u8>()?, [2, 1, 2, 2, 1]);
    // With `i32` indices, whose product with the stride is what passes the limit.
    let table = data.slice(0, 77.., 1)?.reshape(&[scale.side; 2])?;
    let pairs = tensor(device, &[-1, -1, -1, -2], &[2, 2])?;
    assert_eq!(gather_nd(&table, &pairs, 0)?.to_vec::<u8>()?, [2, 1]);

    let whole = gather_nd(data.reshape(&[1, scale.len()])?, vector(device, &[0])?, 0)?;
    Ok(assert_holds(&whole, 1u8, &scale.marks().map(|position| (position, 2)))?)
}

fn gather_tuples(device: &Device, scale: &Scale) -> Verdict {
    let (data, mut indices) = (vector(device, &[10u8, 20])?, scale.marked(device, 0, -1)?);
    let gather = |indices: &Tensor| gather_nd(&data, indices.reshape(&[scale.len(), 1])?, 0);
    assert_holds(&gather(&indices)?, 10u8, &scale.marks().map(|position| (position, 20)))?;
    set(&mut indices, scale.limit() + 1, 2)?;
    assert_refused(gather(&indices), "index_out_of_bounds", &format!("[{}, 0]", scale.limit() + 1));
    Ok(())
}

fn hamming_total_and_rows(device: &Device, scale: &Scale) -> Verdict {
    let (x, y) = (scale.marked(device, 1u8, 7)?, filled(device, 0u8, &[scale.len()])?);
    assert_eq!(hamming(&x, &y)?.to_scalar::<i64>()? as usize, scale.len() + 3 * 2);
    let rows = [scale.len(), 1];
    let distances = hamming_rows(x.reshape(&rows)?, y.reshape(&rows)?)?;
    Ok(assert_holds(&distances, 1, &scale.marks().map(|row| (row, 3)))?)
}

/// Every bit differs in rows of the most bits that are allowed.
fn hamming_longest_rows(device: &Device, scale: &Scale) -> Verdict {
    let shape = [17, scale.limit() / 16 - 1];
    let (mut x, zeros) = (filled(device, -1i8, &shape)?, filled(device, 0i8, &[1, shape[1]])?);
    set(&mut x, shape[0] * shape[1] - 1, 0i8)?;
    let bits = 8 * shape[1] as i32;
    assert_holds(&hamming_rows(&x, &zeros)?, bits, &[(16, bits - 8)])?;
    Ok(assert_holds(&hamming_pairs(&zeros, &x)?, bits, &[(16, bits - 8)])?)
}

fn hamming_all_pairs(device: &Device, scale: &Scale) -> Verdict {
    let (m, n) = (scale.side + 3, scale.side + 1);
    // Codes of the first half of the bits against codes of the second, so that distances add up.
    let [x, y] = [(m, 0), (n, 32)].map(|(len, shift)| {
        let codes: Vec<_> = (0..len as u64).map(|number| number << shift).collect();
        tensor(device, &codes, &[len, 1])
    });
    let mut distances = hamming_pairs(x?, y?)?;
    let ones: Vec<_> = (0..m as u32).map(|number| number.count_ones() as i32).collect();
    broadcast_in_place(BinaryOp::Subtract, &mut distances, &tensor(device, &ones, &[m, 1])?)?;
    assert_eq!(differences(&distances, &vector(device, &ones[..n])?)?, 0);
    Ok(())
}

fn broadcast_in_a_line(device: &Device, scale: &Scale) -> Verdict {
    let (mut x, marks) = (scale.marked(device, 2i8, 3)?, scale.marks());
    assert_holds(&broadcast(BinaryOp::Add, &x, &x)?, 4i8, &marks.map(|at| (at, 6)))?;
    assert_holds(&broadcast(BinaryOp::Power, 2, &x)?, 4i8, &marks.map(|at| (at, 8)))?;
    let halves = broadcast(BinaryOp::Multiply, &x.slice(0, .., -1)?, &vector(device, &[0.5f32])?)?;
    assert_holds(&halves, 1f32, &marks.map(|at| (scale.len() - 1 - at, 1.5)))?;
    set(&mut x, scale.limit() + 1, -1i8)?;
    let refusal = broadcast(BinaryOp::Power, 2, &x);
    assert_refused(refusal, "negative_exponent", &format!("[{}]", scale.limit() + 1));
    Ok(())
}

fn broadcast_in_a_plane(device: &Device, scale: &Scale) -> Verdict {
    let (side, row) = (scale.side + 3, ramp(device, scale.side + 3)?);
    let below = broadcast(BinaryOp::Greater, &row.reshape(&[side, 1])?, &row)?;
    let nothing = Tensor::zeros(device, DType::Bool, &[])?;
    assert_eq!(differences(&below, &nothing)?, side * (side - 1) / 2);
    let off_diagonal = broadcast(BinaryOp::Xor, &below, &below.permute(&[1, 0])?)?;
    assert_eq!(differences(&off_diagonal, &nothing)?, side * (side - 1));
    let corner = off_diagonal.slice(0, side - 2.., 1)?.slice(1, side - 2.., 1)?;
    assert_eq!(corner.to_vec::<bool>()?, [false, true, true, false]);
    Ok(())
}

fn accumulated_batches(device: &Device, scale: &Scale) -> Verdict {
    let (mut labels, usual) = (scale.marked(device, 0u8, 1)?, scale.len() as i64 - 3);
    let mut scores = Tensor::zeros(device, DType::F16, &[scale.len(), 2])?;
    set(&mut scores, 2 * scale.limit() + 1, f16::ONE)?;
    let mut totals = ConfusionAccumulator::new(device, 2)?;
    totals.update(&labels, &labels)?;
    totals.update_scores(&labels, &scores, 1)?;
    let expected = [2 * usual, 0, 2, 4];
    assert_eq!(totals.counts()?.to_vec::<i64>()?, expected);

    set(&mut labels, scale.limit() + 1, 2u8)?;
    let refusal = totals.update_scores(&labels, &scores, 1).and_then(|()| totals.counts());
    assert_refused(refusal, "label_out_of_range", &format!("[{}]", scale.limit() + 1));
    assert_eq!(totals.counts()?.to_vec::<i64>()?, expected);
    Ok(())
}

/// Codes of one byte are compared by `popc`, and longer ones on the tensor cores.
fn search_codes(device: &Device, scale: &Scale) -> Verdict {
    let check = |codes: Tensor| {
        let query = Tensor::zeros(device, codes.dtype(), &[1, 1])?;
        let nearest = hamming_search(codes.reshape(&[scale.len(), 1])?, &query, 5)?;
        let ids = [&scale.marks().map(|row| row as i64)[..], &[0, 1]].concat();
        assert_eq!(nearest.ids.to_vec::<i64>()?, ids);
        assert_eq!(nearest.distances.to_vec::<i32>()?, [1, 1, 1, 3, 3]);
        Verdict::Ok(())
    };
    check(scale.marked(device, 7u8, 1)?)?;
    check(scale.marked(device, 7u64, 1)?)
}

fn search_results(device: &Device, scale: &Scale) -> Verdict {
    let (k, queries) = (scale.side, filled(device, 1u8, &[scale.side + 1, 1])?);
    let nearest = hamming_search(tensor(device, &[2u8, 0], &[2, 1])?, &queries, k)?;
    let ids = [vec![1, 0], vec![-1i64; k - 2]].concat();
    let distances = [vec![1, 2], vec![i32::MAX; k - 2]].concat();
    assert_eq!(differences(&nearest.ids, &vector(device, &ids)?)?, 0);
    assert_eq!(differences(&nearest.distances, &vector(device, &distances)?)?, 0);
    Ok(())
}

fn packed_bits(device: &Device, scale: &Scale) -> Verdict {
    let (x, marks) = (scale.marked(device, -1i8, 1)?, scale.marks());
    assert_holds(&pack_bits(&x)?, 0u8, &marks.map(|at| (at / 8, 0x80 >> (at % 8))))?;
    let a_byte_each = pack_bits(x.reshape(&[scale.len(), 1])?)?;
    Ok(assert_holds(&a_byte_each, 0u8, &marks.map(|at| (at, 0x80)))?)
}

fn transfers(device: &Device, scale: &Scale) -> Verdict {
    let on_cpu = scale.marked(device, 1u8, 2)?.to_device(&Device::cpu())?;
    assert_holds(&on_cpu.to_device(device)?, 1u8, &scale.marks().map(|position| (position, 2)))?;
    let options = HistogramOptions::new(2).range(1.0, 2.0);
    let mut streamed = HistogramAccumulator::new(device, DType::U8, options)?;
    streamed.update(&on_cpu)?;
    assert_eq!(streamed.histogram()?.counts.to_vec::<i64>()?, [scale.len() as i64 - 3, 3]);
    Ok(())
}
