//! The variants that a program can make, and the names and numbers that stand for them.

use twinops::{Average, BinaryOp, DType, Element, Normalize, OpFamily, Score, bf16, f16};

const _: [Score; 5] = [Score::Precision, Score::Recall, Score::F1, Score::IoU, Score::Dice];
const _: [Average; 3] = [Average::Macro, Average::Micro, Average::Weighted];
const _: [Normalize; 3] = [Normalize::True, Normalize::Predicted, Normalize::All];

/// In the order of `binary_ops.txt`.
const BINARY_OPS: [BinaryOp; 47] = [
    BinaryOp::Add,
    BinaryOp::Subtract,
    BinaryOp::Multiply,
    BinaryOp::Divide,
    BinaryOp::ReverseDivide,
    BinaryOp::ReverseSubtract,
    BinaryOp::Copy,
    BinaryOp::Power,
    BinaryOp::Minimum,
    BinaryOp::Maximum,
    BinaryOp::MinMagnitude,
    BinaryOp::MaxMagnitude,
    BinaryOp::SquaredDifference,
    BinaryOp::FloorMod,
    BinaryOp::FloorDivide,
    BinaryOp::ReverseFmod,
    BinaryOp::SafeDivide,
    BinaryOp::Fmod,
    BinaryOp::TruncateDivide,
    BinaryOp::Atan2,
    BinaryOp::NumericOr,
    BinaryOp::NumericXor,
    BinaryOp::NumericNand,
    BinaryOp::NumericAnd,
    BinaryOp::DivideNoNan,
    BinaryOp::LowerGamma,
    BinaryOp::UpperGamma,
    BinaryOp::PowerDerivative,
    BinaryOp::Equal,
    BinaryOp::Greater,
    BinaryOp::Less,
    BinaryOp::NearlyEqual,
    BinaryOp::GreaterEqual,
    BinaryOp::MatchCondition { mode: 0u32, eps: 0f64 },
    BinaryOp::NotEqual,
    BinaryOp::And,
    BinaryOp::Or,
    BinaryOp::Xor,
    BinaryOp::Differs,
    BinaryOp::LessEqual,
    BinaryOp::ShiftLeft,
    BinaryOp::ShiftRight,
    BinaryOp::RotateLeft,
    BinaryOp::RotateRight,
    BinaryOp::BitwiseAnd,
    BinaryOp::BitwiseOr,
    BinaryOp::BitwiseXor,
];

#[test]
fn binary_ops_keep_their_names_and_numbers() {
    let rows: Vec<_> = include_str!("binary_ops.txt").lines().collect();
    assert_eq!(rows.len(), BINARY_OPS.len());
    for (op, row) in BINARY_OPS.into_iter().zip(rows) {
        let (name, libnd4j_name) = (op.name(), op.libnd4j_name());
        let family = match op.family() {
            OpFamily::Arithmetic => "Arithmetic",
            OpFamily::Bool => "Bool",
            OpFamily::Int => "Int",
            _ => "another",
        };
        assert_eq!(format!("{name} {libnd4j_name} {family} {}", op.number()), row);
        assert_eq!(op.to_string(), name);
        assert_eq!([name.parse(), libnd4j_name.parse()], [Ok(op), Ok(op)]);
        assert_eq!(BinaryOp::from_libnd4j_name(libnd4j_name), Some(op));
        assert_eq!(BinaryOp::from_number(op.family(), op.number()), Some(op));
        assert!(BinaryOp::all().any(|listed| listed == op), "{op} is not listed");
    }
}

#[test]
fn a_condition_is_text_with_its_mode_and_tolerance() {
    let (op, text) = (BinaryOp::MatchCondition { mode: 1, eps: 0.5 }, "match_condition:1:0.5");
    assert_eq!((op.to_string(), text.parse()), (text.to_owned(), Ok(op)));
}

#[test]
fn dtypes_keep_their_elements_names_and_numbers() {
    fn check<T: Element>(dtype: DType, name: &str, number: u32) {
        assert_eq!((T::DTYPE, dtype.size(), dtype as u32), (dtype, size_of::<T>(), number));
        assert_eq!([dtype.name(), &dtype.to_string()], [name; 2]);
        assert!(DType::ALL.contains(&dtype), "{dtype} is not listed");
    }
    check::<bool>(DType::Bool, "bool", 0);
    check::<i8>(DType::I8, "i8", 1);
    check::<i16>(DType::I16, "i16", 2);
    check::<i32>(DType::I32, "i32", 3);
    check::<i64>(DType::I64, "i64", 4);
    check::<u8>(DType::U8, "u8", 5);
    check::<u16>(DType::U16, "u16", 6);
    check::<u32>(DType::U32, "u32", 7);
    check::<u64>(DType::U64, "u64", 8);
    check::<f16>(DType::F16, "f16", 9);
    check::<bf16>(DType::BF16, "bf16", 10);
    check::<f32>(DType::F32, "f32", 11);
    check::<f64>(DType::F64, "f64", 12);
}
