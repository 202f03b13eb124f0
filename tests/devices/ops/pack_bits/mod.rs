//! `pack_bits` against NumPy's answers, and against a comparison of each element's value.

mod large;

use crate::every_op::Form;
use crate::layouts::Layout;
use crate::sanitizer::Bench;
use crate::suite::Suite;
use crate::support::{assert_refused, assert_works, numbers, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use fastrand::Rng;
use libtest_mimic::Trial;
use twinops::{DType, Device, Result, Tensor, bf16, f16, pack_bits};

inventory::submit!(SUITE);

const SUITE: Suite = Suite {
    name: "pack_bits",
    trials,
    forms: FORMS,
    foreign_bools: &[("packed", |x| pack_bits(x))],
    absurd: named![a_huge_result_is_out_of_memory],
    large: large::TESTS,
    sanitizer: &[("pack_bits", &["pack_bits"], short_rows)],
    ..Suite::EMPTY
};

const FORMS: &[Form] = &[Form { name: "pack_bits", call: |x, _| pack_bits(x), into: None }];

fn trials() -> Vec<Trial> {
    let tests = named![
        the_answers_are_numpys,
        every_dtype_and_layout,
        every_narrow_bit_pattern,
        rows_longer_than_a_launch,
        repeated_elements,
        empty_and_0d_input,
    ];
    let mut trials = on_each(Target::ALL, "pack_bits", tests);
    let large = named![enough_for_every_thread];
    trials.extend(on_each(&[Target::Cpu, Target::Gpu], "pack_bits", large));
    trials
}

fn is_positive(dtype: DType, element: &[u8]) -> bool {
    let mut word = [0; 8];
    word[..element.len()].copy_from_slice(element);
    let bits = u64::from_le_bytes(word);
    match dtype {
        DType::F16 => f16::from_bits(bits as u16) > f16::ZERO,
        DType::BF16 => bf16::from_bits(bits as u16) > bf16::ZERO,
        DType::F32 => f32::from_bits(bits as u32) > 0.0,
        DType::F64 => f64::from_bits(bits) > 0.0,
        _ if dtype.is_signed_int() => (bits << (64 - 8 * element.len())) as i64 > 0,
        _ => bits > 0,
    }
}

fn check(device: &Device, bytes: &[u8], dtype: DType, shape: &[usize], layout: Layout) -> Verdict {
    let (size, last) = (dtype.size(), shape.len() - 1);
    let byte = |group: &[u8]| {
        let bits = group.chunks(size).map(|element| u8::from(is_positive(dtype, element)));
        bits.enumerate().map(|(place, bit)| bit << (7 - place)).sum::<u8>()
    };
    let rows = bytes.chunks(shape[last] * size);
    let expected: Vec<_> = rows.flat_map(|row| row.chunks(8 * size).map(byte)).collect();
    let mut x = layout.apply(&Tensor::from_bytes(bytes, dtype, shape)?, device)?;
    let packed = pack_bits(x.view()?)?;
    assert_eq!(packed.shape(), [&shape[..last], &[shape[last].div_ceil(8)]].concat());
    assert!(packed.to_vec::<u8>()? == expected, "{dtype} {shape:?} {layout:?}");
    Ok(())
}

/// Mostly of the bytes that make zeros, infinities, NaNs and the ends of an int's range.
fn check_random(device: &Device, dtype: DType, shape: &[usize], layout: Layout) -> Verdict {
    let len: usize = shape.iter().product();
    let mut rng = Rng::with_seed(len as u64);
    let mut bytes = vec![0; len * dtype.size()];
    for element in bytes.chunks_mut(dtype.size()) {
        element[rng.usize(..element.len())] = [0, 0, 1, rng.u8(..)][rng.usize(..4)];
        for byte in element.iter_mut().rev().take(rng.usize(..3)) {
            *byte = [0x7c, 0x7f, 0x7f, 0x80, 0x80, 0xf0, 0xff, rng.u8(..)][rng.usize(..8)];
        }
    }
    check(device, &bytes, dtype, shape, layout)
}

fn the_answers_are_numpys(device: &Device) -> Verdict {
    for case in include_str!("cases.txt").split("\n\n") {
        let [name, shape, x, expected] = case.lines().collect::<Vec<_>>()[..] else {
            return Err(format!("not a case: {case}").into());
        };
        let dtype = *DType::ALL.iter().find(|dtype| dtype.name() == name).ok_or(name)?;
        let x = Tensor::from_bytes(&numbers(x), dtype, &numbers(shape))?.to_device(device)?;
        assert_eq!(pack_bits(&x)?.to_vec::<u8>()?, numbers::<u8>(expected), "{name}");
    }
    Ok(())
}

fn every_dtype_and_layout(device: &Device) -> Verdict {
    let shapes: [&[usize]; 6] = [&[1], &[77], &[9, 5], &[7, 64], &[3, 2, 43], &[2, 1, 3, 8]];
    for &dtype in DType::ALL {
        for &layout in Layout::ALL {
            shapes.iter().try_for_each(|shape| check_random(device, dtype, shape, layout))?;
        }
    }
    Ok(())
}

fn every_narrow_bit_pattern(device: &Device) -> Verdict {
    DType::ALL.iter().filter(|dtype| dtype.size() <= 2).try_for_each(|&dtype| {
        let count = 1 << (8 * dtype.size());
        let patterns =
            (0..count).flat_map(|bits| usize::to_le_bytes(bits).into_iter().take(dtype.size()));
        check(device, &patterns.collect::<Vec<_>>(), dtype, &[count], Layout::Contiguous)
    })
}

/// A launch of the tiny card, that is.
fn rows_longer_than_a_launch(device: &Device) -> Verdict {
    check_random(device, DType::Bool, &[2, 40_003], Layout::Contiguous)?;
    check_random(device, DType::F32, &[3, 9001], Layout::Transposed)?;
    check_random(device, DType::F16, &[1500, 13], Layout::Upturned)
}

fn enough_for_every_thread(device: &Device) -> Verdict {
    check_random(device, DType::F64, &[3001, 100], Layout::Contiguous)?;
    check_random(device, DType::F32, &[3001, 384], Layout::Contiguous)
}

fn repeated_elements(device: &Device) -> Verdict {
    let column = tensor(device, &[1.5f32, -1.5], &[2, 1])?;
    assert_eq!(pack_bits(column.broadcast_to(&[2, 10])?)?.to_vec::<u8>()?, [255, 192, 0, 0]);
    let row = vector(device, &[true, false, false, false, false, false, true, true, true])?;
    assert_eq!(pack_bits(row.broadcast_to(&[2, 9])?)?.to_vec::<u8>()?, [131, 128, 131, 128]);
    Ok(())
}

fn empty_and_0d_input(device: &Device) -> Verdict {
    for (shape, packed) in [([0, 9], [0, 2]), ([3, 0], [3, 0])] {
        assert_eq!(pack_bits(Tensor::zeros(device, DType::F32, &shape)?)?.shape(), packed);
    }
    assert_refused(pack_bits(tensor(device, &[1u8], &[])?), "invalid_argument", "0-d");
    Ok(())
}

fn a_huge_result_is_out_of_memory(device: &Device) -> Verdict {
    let one = tensor(device, &[0i64], &[1, 1])?;
    let result = pack_bits(one.broadcast_to(&[1 << 40, 1])?);
    assert_refused(result, "out_of_memory", "for u8 [1099511627776, 1] in pack_bits");
    assert_works(device)
}

fn short_rows(bench: &mut Bench<'_>) -> Result<()> {
    [3, 6, 12, 24, 48].into_iter().try_for_each(|width| {
        let x = bench.random(DType::I8, &[20, width], 3)?;
        bench.keep(&pack_bits(&x)?)
    })
}
