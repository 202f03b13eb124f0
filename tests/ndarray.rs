//! ndarray's views as inputs and outputs, against its own arithmetic.

use fastrand::Rng;
use ndarray::{Array, Array1, Array2, ArrayD, ArrayViewMutD, Axis, Ix2, Slice, arr0, array, s};
use twinops::{
    BinaryOp, Device, Result, SimulatorOptions, View, ViewMut, broadcast, broadcast_in_place,
    broadcast_into, gather_nd_into,
};

/// Some of the array, with its axes stepped, reversed and shuffled.
fn random_view(array: &mut ArrayD<i32>, seed: u64) -> ArrayViewMutD<'_, i32> {
    let (mut rng, mut view) = (Rng::with_seed(seed), array.view_mut());
    let mut axes: Vec<_> = (0..view.ndim()).collect();
    for &axis in &axes {
        let (start, step) = (isize::from(rng.u8(..4) == 0), [1, -1, 2, -2, 3][rng.usize(..5)]);
        view.slice_axis_inplace(Axis(axis), Slice::new(start, None, step));
    }
    rng.shuffle(&mut axes);
    view.permuted_axes(axes)
}

fn random_array(seed: u64) -> ArrayD<i32> {
    let (mut rng, rank) = (Rng::with_seed(!seed), seed as usize % 9);
    let shape: Vec<_> = (0..rank).map(|_| rng.usize(1..=24 / rank)).collect();
    Array::from_shape_simple_fn(shape, || rng.i32(-1000..1000))
}

#[test]
fn any_view_goes_in_without_a_copy() -> Result<()> {
    for seed in 0..300 {
        let mut array = random_array(seed);
        let part = random_view(&mut array, seed);
        let view = View::from_ndarray(&part)?;
        assert_eq!(view.as_ptr(), part.as_ptr().cast());
        let tripled: ArrayD<i32> = broadcast(BinaryOp::Multiply, &view, 3)?.to_ndarray()?;
        assert_eq!(tripled, &part * 3, "seed {seed}");
    }
    Ok(())
}

#[test]
fn an_output_is_written_and_its_gaps_are_not() -> Result<()> {
    for seed in 0..300 {
        let [mut found, mut expected] = [seed; 2].map(random_array);
        broadcast_in_place(
            BinaryOp::Add,
            ViewMut::from_ndarray(random_view(&mut found, seed))?,
            7,
        )?;
        random_view(&mut expected, seed).mapv_inplace(|value| value + 7);
        assert_eq!(found, expected, "seed {seed}");
    }
    Ok(())
}

#[test]
fn an_input_and_an_output_may_interleave() -> Result<()> {
    let mut array = Array1::from_iter(0..6);
    let (even, odd) = array.multi_slice_mut((s![..;2], s![1..;-2]));
    broadcast_into(BinaryOp::Add, &View::from_ndarray(&even)?, 10, ViewMut::from_ndarray(odd)?)?;
    assert_eq!(array, array![0, 14, 2, 12, 4, 10]);
    Ok(())
}

#[test]
fn repeated_empty_and_0d_views_go_in() -> Result<()> {
    let row = array![true, false];
    let repeated = row.broadcast((3, 2)).unwrap();
    assert_eq!(View::from_ndarray(repeated)?.to_ndarray::<bool, _>()?, repeated.to_owned());
    let empty = Array2::<f64>::zeros((0, 5));
    assert_eq!(View::from_ndarray(empty.t())?.to_ndarray::<f64, Ix2>()?.dim(), (5, 0));
    assert_eq!(View::from_ndarray(&arr0(7u8))?.to_ndarray::<u8, _>()?, arr0(7));
    Ok(())
}

#[test]
fn results_come_back_from_a_gpu() -> Result<()> {
    let device = Device::simulator(SimulatorOptions::tiny())?;
    let (table, rows) = (array![[1u16, 2, 3], [4, 5, 6]], array![[2], [0]]);
    let table = View::from_ndarray(table.t())?.to_device(&device)?;
    let mut picked = twinops::Tensor::zeros(&device, table.dtype(), &[2, 2])?;
    gather_nd_into(&table, View::from_ndarray(&rows)?.to_device(&device)?, 0, &mut picked)?;
    assert_eq!(picked.to_ndarray::<u16, _>()?, array![[3, 6], [1, 4]]);
    let mut turned = Array2::<u16>::zeros((2, 2));
    ViewMut::from_ndarray(turned.view_mut().reversed_axes())?.copy_from(&picked)?;
    assert_eq!(turned, array![[3, 1], [6, 4]]);
    Ok(())
}

#[test]
fn the_wrong_rank_or_type_is_refused() -> Result<()> {
    let message = |error: twinops::Error| error.to_string();
    let nine_axes = ArrayD::<u8>::zeros(vec![1; 9]);
    assert!(message(View::from_ndarray(&nine_axes).unwrap_err()).contains("more than 8 axes"));
    let x = View::from_slice(&[1u8, 2], &[2])?;
    let error = message(x.to_ndarray::<u8, Ix2>().unwrap_err());
    assert_eq!(error, "to_ndarray: the shape [2] does not suit an array of rank 2");
    assert!(message(x.to_ndarray::<i8, ndarray::Ix1>().unwrap_err()).contains("holds u8, not i8"));
    Ok(())
}
