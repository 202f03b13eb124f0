//! Moving elements between devices, and out to plain Rust values.

use crate::support::{assert_refused, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    BinaryOp, ConfusionOptions, DType, Device, Result, Tensor, broadcast, confusion_matrix,
    gather_nd, histogram,
};

pub fn trials() -> Vec<Trial> {
    on_each(
        Target::ALL,
        "transfers",
        named![
            every_dtype_keeps_its_bits,
            strided_views_cross_between_devices,
            zeros_are_zero_in_reused_memory,
            any_byte_but_zero_is_true,
            reads_check_the_type_and_size,
        ],
    )
}

fn every_dtype_keeps_its_bits(device: &Device) -> Verdict {
    let (other, mut rng) = (Target::Tiny.open(0)?, fastrand::Rng::with_seed(1));
    for &dtype in DType::ALL {
        for shape in [&[][..], &[0], &[3, 0], &[1], &[7, 151]] {
            let greatest = if dtype == DType::Bool { 1 } else { u8::MAX };
            let len = shape.iter().product::<usize>() * dtype.size();
            let bytes: Vec<_> = (0..len).map(|_| rng.u8(..=greatest)).collect();
            let there = Tensor::from_bytes(&bytes, dtype, shape)?.to_device(device)?;
            let back = there.to_contiguous()?.to_device(&other)?.to_device(device)?;
            assert_eq!((back.device(), back.dtype(), back.shape()), (device, dtype, shape));
            assert_eq!(back.to_bytes()?, bytes, "{dtype} {shape:?}");
        }
    }
    Ok(())
}

fn strided_views_cross_between_devices(device: &Device) -> Verdict {
    for other in [Device::cpu(), Target::Tiny.open(0)?] {
        for (from, to) in [(device, &other), (&other, device)] {
            let source = tensor(from, &[1i16, 2, 3, 4, 5, 6], &[2, 3])?;
            let turned = source.permute(&[1, 0])?;
            assert_eq!(turned.to_device(to)?.to_vec::<i16>()?, [1, 4, 2, 5, 3, 6]);

            let mut target = tensor(to, &[9i16; 12], &[3, 4])?;
            target.view_mut().slice(1, .., -2)?.copy_from(&turned)?;
            assert_eq!(target.to_vec::<i16>()?, [9, 4, 9, 1, 9, 5, 9, 2, 9, 6, 9, 3]);
            target.view_mut().copy_from(turned.slice(1, 1.., 1)?)?;
            assert_eq!(target.to_vec::<i16>()?, [[4; 4], [5; 4], [6; 4]].concat());
        }
    }
    Ok(())
}

fn zeros_are_zero_in_reused_memory(device: &Device) -> Verdict {
    drop(vector(device, &[u8::MAX; 1001])?);
    assert_eq!(Tensor::zeros(device, DType::U8, &[1001])?.to_vec::<u8>()?, [0; 1001]);
    Ok(())
}

fn any_byte_but_zero_is_true(device: &Device) -> Verdict {
    let bytes = [0, 1, 2, 255].repeat(25);
    let x = Tensor::from_bytes(&bytes, DType::Bool, &[100])?.to_device(device)?;
    let truths = [false, true, true, true].repeat(25);
    assert_eq!(x.to_vec::<bool>()?, truths);
    assert_eq!(broadcast(BinaryOp::Equal, &x, true)?.to_vec::<bool>()?, truths);
    assert_eq!(histogram(&x, 2)?.counts.to_vec::<i64>()?, [25, 75]);
    let matrix = confusion_matrix(&x, &x, ConfusionOptions::new().weights(&x))?;
    assert_eq!(matrix.to_vec::<i64>()?, [0, 0, 0, 75]);

    let mut picked = [false; 2];
    let indices = tensor(device, &[3, 2], &[2, 1])?;
    twinops::ViewMut::from_slice(&mut picked, &[2])?.copy_from(gather_nd(&x, &indices, 0)?)?;
    assert_eq!(picked.map(u8::from), [1, 1]);
    Ok(())
}

fn reads_check_the_type_and_size(device: &Device) -> Verdict {
    let mut x = vector(device, &[1.5f32, 2.5])?;
    assert_refused(x.to_vec::<u32>(), "invalid_argument", "holds f32, not u32");
    assert_refused(x.to_scalar::<f32>(), "invalid_argument", "[2] does not hold one element");
    assert_eq!(x.as_slice::<f32>(), device.is_cpu().then_some(&[1.5, 2.5][..]));
    let (ints, longer) = (vector(device, &[1, 2])?, vector(device, &[0f32; 3])?);
    assert_refused(x.view_mut().copy_from(&ints), "invalid_argument", "must be i32, not f32");
    assert_refused(x.view_mut().copy_from(&longer), "shape_mismatch", "[3] and [2]");
    Ok(())
}

/// `call` is given a `[1, 1]` tensor of 0 on this device, and one on another.
pub fn assert_needs_one_device(
    device: &Device,
    call: fn(&Tensor, &Tensor) -> Result<Tensor>,
) -> Verdict {
    let here = tensor(device, &[0], &[1, 1])?;
    let there = here.to_device(&Target::Tiny.open(0)?)?;
    assert_refused(
        call(&here, &there),
        "invalid_argument",
        &format!("two devices, {device} and sim"),
    );
    Ok(())
}
