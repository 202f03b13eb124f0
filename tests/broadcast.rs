//! Broadcasting beyond the conformance cases: mixed dtypes, plain numbers, names, layouts, errors.

use twinops::BinaryOp::{self, *};
use twinops::{
    DType, Device, Element, Error, OpFamily, Operand, Result, Tensor, View, ViewMut, bf16,
    broadcast, broadcast_in_place, broadcast_into, f16,
};

fn row<T: Element>(values: &[T]) -> Tensor {
    Tensor::from_vec(values.to_vec(), &[values.len()]).unwrap()
}

#[track_caller]
fn apply<'a, T: Element>(
    op: BinaryOp,
    x: impl Into<Operand<'a>>,
    y: impl Into<Operand<'a>>,
) -> Vec<T> {
    broadcast(op, x, y).unwrap().to_vec().unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, kind: &str, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

fn zeros(dtype: DType, shape: &[usize]) -> Tensor {
    Tensor::zeros(&Device::cpu(), dtype, shape).unwrap()
}

/// Seeded bytes. Those of a `bool` tensor are not only 0 and 1.
fn noise(dtype: DType, shape: &[usize], mut state: u64) -> Tensor {
    let bytes = (0..shape.iter().product::<usize>() * dtype.size()).map(|_| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 56) as u8
    });
    Tensor::from_bytes(&bytes.collect::<Vec<_>>(), dtype, shape).unwrap()
}

fn as_f64(tensor: &Tensor) -> Vec<f64> {
    apply(Copy, &zeros(DType::F64, &[]), tensor)
}

#[test]
fn dtypes_promote_as_in_numpy() {
    // numpy.result_type, with rows and columns in the order of DType::ALL.
    let table = "
        bool i8   i16  i32  i64  u8   u16  u32  u64  f16  bf16 f32  f64
        i8   i8   i16  i32  i64  i16  i32  i64  f64  f16  bf16 f32  f64
        i16  i16  i16  i32  i64  i16  i32  i64  f64  f32  f32  f32  f64
        i32  i32  i32  i32  i64  i32  i32  i64  f64  f64  f64  f64  f64
        i64  i64  i64  i64  i64  i64  i64  i64  f64  f64  f64  f64  f64
        u8   i16  i16  i32  i64  u8   u16  u32  u64  f16  bf16 f32  f64
        u16  i32  i32  i32  i64  u16  u16  u32  u64  f32  f32  f32  f64
        u32  i64  i64  i64  i64  u32  u32  u32  u64  f64  f64  f64  f64
        u64  f64  f64  f64  f64  u64  u64  u64  u64  f64  f64  f64  f64
        f16  f16  f32  f64  f64  f16  f32  f64  f64  f16  f32  f32  f64
        bf16 bf16 f32  f64  f64  bf16 f32  f64  f64  f32  bf16 f32  f64
        f32  f32  f32  f64  f64  f32  f32  f64  f64  f32  f32  f32  f64
        f64  f64  f64  f64  f64  f64  f64  f64  f64  f64  f64  f64  f64";
    let mut expected = table.split_whitespace();
    for &x in DType::ALL {
        for &y in DType::ALL {
            let source = noise(y, &[100], 1);
            let converted = broadcast(Copy, zeros(x, &[]), &source).unwrap();
            assert_eq!(Some(converted.dtype().name()), expected.next(), "{x} with {y}");
            let same = |(a, b): (f64, f64)| a == b || a.is_nan() && b.is_nan();
            assert!(as_f64(&converted).into_iter().zip(as_f64(&source)).all(same), "{x} with {y}");
        }
    }
}

#[test]
fn mixed_operands_keep_their_values() {
    assert_eq!(apply::<i16>(Add, &row(&[-128i8, 127]), &row(&[255u8])), [127, 382]);
    assert_eq!(apply::<bool>(Less, &row(&[-1i32]), &row(&[u32::MAX])), [true]);
    assert_eq!(apply::<f64>(Add, &row(&[u64::MAX]), &row(&[i64::MIN])), [2f64.powi(63)]);
    assert_eq!(apply::<f32>(Add, &row(&[f16::MAX]), &row(&[bf16::from_f32(0.5)])), [65504.5]);
    assert_eq!(apply::<i8>(Subtract, &row(&[true, false]), &row(&[1i8])), [0, -1]);
}

#[test]
fn any_byte_but_zero_is_true() {
    let flags = View::from_bytes(&[0, 2, 255], DType::Bool, &[3]).unwrap();
    assert_eq!(apply::<bool>(Equal, &flags, true), [false, true, true]);
    assert_eq!(apply::<i64>(Add, &flags, 1), [1, 2, 2]);
    assert_eq!(flags.to_bytes().unwrap(), [0, 1, 1]);
}

#[test]
fn a_plain_number_adopts_the_tensors_type() {
    for &dtype in DType::ALL {
        let x = zeros(dtype, &[2]);
        let beside = |number: Operand| broadcast(Maximum, &x, number).unwrap().dtype();
        assert_eq!(beside(true.into()), dtype);
        assert_eq!(beside(7u64.into()), if dtype == DType::Bool { DType::I64 } else { dtype });
        assert_eq!(beside(0.5f32.into()), if dtype.is_float() { dtype } else { DType::F64 });
    }
    assert_eq!(apply::<i8>(Subtract, -128, &row(&[1i8])), [127]);
    assert_eq!(apply::<u64>(BitwiseXor, &row(&[1u64]), u64::MAX), [u64::MAX - 1]);
    assert_eq!(apply::<bool>(Equal, &row(&[0.1f32]), 0.1), [true]);
    assert_eq!(apply::<f64>(Divide, 1, 4.0), [0.25]);
}

#[test]
fn a_plain_float_is_rounded_once() {
    let past_tie = 1.0 + 2f64.powi(-11) + 2f64.powi(-40);
    assert_eq!(apply::<f16>(Copy, &row(&[f16::ZERO]), past_tie), [f16::ONE + f16::EPSILON]);
    assert_eq!(apply::<f16>(Copy, &row(&[f16::ZERO]), -1e300), [f16::NEG_INFINITY]);
    assert_eq!(apply::<bool>(And, &row(&[f16::ONE]), 1e-30), [true]);
}

#[test]
fn an_int_that_does_not_fit_is_compared_exactly_and_refused_in_arithmetic() {
    let x = row(&[0u8, 255]);
    let exact = |op, a: i128, b: i128| match op {
        Equal => a == b,
        NotEqual => a != b,
        Less => a < b,
        LessEqual => a <= b,
        Greater => a > b,
        GreaterEqual => a >= b,
        _ => a != 0 && b != 0,
    };
    for number in [-1, 256, i128::MIN, i128::MAX] {
        for op in [Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, And] {
            assert_eq!(apply::<bool>(op, &x, number), [0, 255].map(|x| exact(op, x, number)));
            assert_eq!(apply::<bool>(op, number, &x), [0, 255].map(|x| exact(op, number, x)));
        }
        let words = format!("add: the number {number} does not fit u8");
        assert_refused(broadcast(Add, &x, number), "invalid_argument", &words);
    }
}

#[test]
fn an_int_distance_is_compared_exactly_with_any_eps() {
    let x = row(&[-128i8, -127, 127]);
    for eps in [-1.0, 0.0, 0.9, 1.5, 254.0, 255.0, 1e30, f64::NAN] {
        let matches = |mode| apply::<bool>(MatchCondition { mode, eps }, &x, -128);
        assert_eq!(matches(0), [0.0, 1.0, 255.0].map(|distance| distance <= eps), "{eps}");
        assert_eq!(matches(1), [0.0, 1.0, 255.0].map(|distance| distance > eps), "{eps}");
    }
}

#[test]
fn every_op_is_found_by_each_of_its_names() {
    assert_eq!(BinaryOp::all().len(), 47);
    for op in BinaryOp::all() {
        assert_eq!(op.to_string().parse(), Ok(op));
        assert_eq!(op.libnd4j_name().parse(), Ok(op));
        assert_eq!(BinaryOp::from_libnd4j_name(op.libnd4j_name()), Some(op));
        assert_eq!(BinaryOp::from_number(op.family(), op.number()), Some(op));
    }
    assert_eq!(BinaryOp::from_number(OpFamily::Arithmetic, 8), None);
    let condition = MatchCondition { mode: 1, eps: 1e-9 };
    assert_eq!("match_condition:1:1e-9".parse(), Ok(condition));
    assert_eq!(condition.to_string().parse(), Ok(condition));
    assert_refused("plus".parse::<BinaryOp>(), "invalid_argument", "the ops are add, subtract");
    assert_refused("add:1".parse::<BinaryOp>(), "invalid_argument", "is not an op");
    assert_refused("match_condition:x".parse::<BinaryOp>(), "invalid_argument", "MODE:EPS");
}

#[test]
fn every_op_runs_or_refuses_every_dtype() {
    let conditions = (0..16).map(|mode| MatchCondition { mode, eps: 1.0 });
    for op in BinaryOp::all().chain(conditions) {
        for &dtype in DType::ALL {
            match broadcast(op, noise(dtype, &[40, 1], 1), noise(dtype, &[40], 2)) {
                Ok(result) if op.family() == OpFamily::Bool => {
                    assert_eq!(result.dtype(), DType::Bool)
                }
                Ok(result) => assert_eq!(result.dtype(), dtype),
                Err(Error::NegativeExponent { .. }) => {
                    assert!(op == Power && dtype.is_signed_int())
                }
                refusal => assert_refused(refusal, "invalid_argument", "must promote to"),
            }
        }
    }
}

/// How a tensor of some shape lies in the memory of a larger one.
#[derive(Clone, Copy, Debug)]
enum Arrangement {
    Packed,
    Transposed,
    /// Every `n`-th element of the last axis.
    Stepped(isize),
}

impl Arrangement {
    fn storage(self, dtype: DType, shape: &[usize], seed: u64) -> Tensor {
        let mut shape = shape.to_vec();
        match self {
            Self::Packed => {}
            Self::Transposed => shape.reverse(),
            Self::Stepped(step) => *shape.last_mut().unwrap() *= step.unsigned_abs(),
        }
        noise(dtype, &shape, seed)
    }

    fn view(self, storage: &mut Tensor) -> ViewMut<'_> {
        let (rank, whole) = (storage.shape().len(), storage.view_mut());
        match self {
            Self::Packed => whole,
            Self::Transposed => whole.permute(&(0..rank).rev().collect::<Vec<_>>()).unwrap(),
            Self::Stepped(step) => whole.slice(rank - 1, .., step).unwrap(),
        }
    }
}

/// The elements of an unsigned view, broadcast to `shape`, read one by one through its strides.
fn read(view: &Tensor, shape: &[usize]) -> Vec<u64> {
    let view = view.broadcast_to(shape).unwrap();
    let mut offsets = vec![0];
    for (&len, &stride) in shape.iter().zip(view.strides()) {
        let along = |start| (0..len as isize).map(move |index| start + index * stride);
        offsets = offsets.into_iter().flat_map(along).collect();
    }
    let size = view.dtype().size();
    let element = |offset: isize| {
        let mut bytes = [0; 8];
        // SAFETY: the offset is that of one of the elements of a borrowed CPU tensor.
        unsafe {
            view.as_ptr()
                .byte_offset(offset * size as isize)
                .copy_to(bytes.as_mut_ptr().cast(), size)
        };
        u64::from_le_bytes(bytes)
    };
    offsets.into_iter().map(element).collect()
}

#[test]
fn any_layout_gives_the_same_elements_into_an_output_and_in_place() {
    use {Arrangement::*, DType::*};
    let arrangements = [Packed, Transposed, Stepped(-1), Stepped(3)];
    let cases: [(DType, &[usize], DType, &[usize]); _] = [
        (U8, &[9, 1100], U8, &[9, 1100]),
        (U16, &[300, 35], U8, &[300, 35]),
        (U32, &[1500, 3], U32, &[3]),
        (U32, &[1500, 3], U16, &[1500, 1]),
        (U32, &[3, 2100], U32, &[3, 1]),
        (U64, &[3, 4, 5, 6, 18], U64, &[4, 1, 6, 1]),
        (U64, &[70, 2, 140], U32, &[70, 1, 140]),
    ];
    for (dtype, shape, y_dtype, y_shape) in cases {
        for (x_way, y_way) in arrangements.into_iter().flat_map(|x| arrangements.map(|y| (x, y))) {
            let (mut x, mut y) =
                (x_way.storage(dtype, shape, 1), y_way.storage(y_dtype, y_shape, 2));
            let (mut x, y) = (x_way.view(&mut x), y_way.view(&mut y));
            let mask = u64::MAX >> (64 - 8 * dtype.size());
            let pairs = read(&x, shape).into_iter().zip(read(&y, shape));
            let expected: Vec<_> = pairs.map(|(x, y)| y.wrapping_sub(x) & mask).collect();

            let mut out = y_way.storage(dtype, shape, 3);
            broadcast_into(Subtract, &y, &x, y_way.view(&mut out)).unwrap();
            assert!(
                read(&y_way.view(&mut out), shape) == expected,
                "{shape:?} {x_way:?} {y_way:?}"
            );
            broadcast_in_place(ReverseSubtract, &mut x, &y).unwrap();
            assert!(read(&x, shape) == expected, "in place: {shape:?} {x_way:?} {y_way:?}");
        }
    }
}

#[test]
fn a_strided_output_leaves_its_gaps_alone() {
    let mut flags = [true; 6];
    let out = ViewMut::from_slice(&mut flags, &[6]).unwrap().slice(0, .., -2).unwrap();
    broadcast_into(Less, row(&[3.0, 2.0, 1.0]), 2, out).unwrap();
    assert_eq!(flags, [true, true, true, false, true, false]);
}

#[test]
fn threads_cover_every_element_once() {
    let mut x = Tensor::from_vec((0..200_001).collect(), &[66_667, 3]).unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.install(|| broadcast_in_place(Add, &mut x, row(&[3, 2, 1]))).unwrap();
    assert!(x.as_slice::<i32>().unwrap().iter().copied().eq((0..200_001).map(|i| i / 3 * 3 + 3)));
}

#[test]
fn an_output_larger_than_the_cache_is_written_to_its_ragged_ends() {
    let (height, width) = (701, 3001);
    let rows = Tensor::from_vec((0..height as u64).collect(), &[height, 1]).unwrap();
    let columns = Tensor::from_vec((0..width as u16).collect(), &[width]).unwrap();
    let pairs = || (0..height * width).map(|i| ((i / width) as u64, (i % width) as u64));

    let mut products = vec![7u64; height * width + 2];
    let out = ViewMut::from_slice(&mut products[1..=height * width], &[height, width]).unwrap();
    broadcast_into(Multiply, &rows, &columns, out).unwrap();
    assert!(products.into_iter().eq([7].into_iter().chain(pairs().map(|(r, c)| r * c)).chain([7])));
    assert!(apply::<bool>(Less, &rows, &columns).into_iter().eq(pairs().map(|(r, c)| r < c)));
}

#[test]
fn the_first_negative_exponent_that_is_used_is_named() {
    let exponents = Tensor::from_vec(vec![1i8, -2, -3, 4], &[2, 2]).unwrap();
    let turned = exponents.permute(&[1, 0]).unwrap();
    let words = "exponent -3 at position [0, 1]";
    assert_refused(broadcast(Power, row(&[2i32]), &turned), "negative_exponent", words);
    assert_refused(broadcast(Power, &exponents, -1), "negative_exponent", "exponent -1");
    assert_eq!(apply::<i8>(Power, &zeros(DType::I8, &[0, 1, 1]), &exponents), []);
    assert_eq!(apply::<i8>(Power, &zeros(DType::I8, &[0]), -1), []);
    assert_eq!(apply::<f32>(Power, &row(&[2f32]), &exponents), [2.0, 0.25, 0.125, 16.0]);
}

#[test]
fn bad_arguments_are_named() {
    const INVALID: &str = "invalid_argument";
    let (mut ints, flags) = (zeros(DType::I32, &[3]), zeros(DType::Bool, &[2, 1]));
    assert_refused(broadcast(Add, &ints, row(&[1, 2])), "shape_mismatch", "[3] and [2]");
    assert_refused(broadcast(Add, &flags, &flags), INVALID, "bool and bool give bool");
    assert_refused(
        broadcast(Atan2, &ints, 1),
        INVALID,
        "atan2: the operands must promote to floats",
    );
    assert_refused(broadcast(ShiftLeft, &ints, row(&[1u64])), INVALID, "i32 and u64 give f64");
    assert_refused(broadcast(MatchCondition { mode: 16, eps: 0.0 }, &ints, 1), INVALID, "not 16");
    assert_refused(broadcast_into(Less, 1, row(&[1; 3]), &mut ints), INVALID, "bool, not i32");
    assert_refused(broadcast_in_place(Add, &mut ints, 0.5), INVALID, "f64, not i32");
    assert_refused(broadcast_in_place(Add, &mut ints, &flags), "shape_mismatch", "[2, 3] and [3]");
}

#[test]
fn a_plain_divisor_or_exponent_gives_what_a_tensor_of_it_does() {
    use BinaryOp::*;
    for &dtype in DType::ALL.iter().filter(|dtype| dtype.is_int()) {
        let bits = 8 * dtype.size() as u32 - u32::from(dtype.is_signed_int());
        let (most, least) =
            ((1i128 << bits) - 1, if dtype.is_signed_int() { -1i128 << bits } else { 0 });
        let of = |values: &[i128]| {
            let bytes =
                values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(dtype.size()));
            Tensor::from_bytes(&bytes.collect::<Vec<_>>(), dtype, &[values.len()]).unwrap()
        };
        for number in
            [0, 1, 2, 3, 7, 64, 100, most / 3, most / 2 + 1, most - 1, most, least, least / 5]
        {
            let multiple = most - most % number.max(1);
            let edges =
                of(&[0, 1, -1, least, most, multiple, multiple - 1, -multiple, -multiple - 1]);
            let ops = [Divide, Fmod, FloorDivide, FloorMod]
                .into_iter()
                .chain((number == 2).then_some(Power));
            for (op, x) in ops.flat_map(|op| {
                [(op, edges.to_contiguous().unwrap()), (op, noise(dtype, &[999], 5))]
            }) {
                let expected = broadcast(op, &x, of(&[number])).unwrap().to_bytes();
                assert!(
                    broadcast(op, &x, number).unwrap().to_bytes() == expected,
                    "{op} {dtype} {number}"
                );
            }
        }
    }
}
