//! The answers of scikit-learn and NumPy in tests/conformance/evaluation.

use super::counts;
use crate::support::{assert_refused, tensor};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::{Failed, Trial};
use serde_json::{Value, from_value};
use std::collections::BTreeMap;
use twinops::{Average, ConfusionAccumulator, DType, Device, Metrics, Normalize, Score, Tensor};

pub fn trials() -> Vec<Trial> {
    let tests = named![
        metrics_equal_scikit_learns,
        the_argmax_is_numpys,
        no_samples_leave_metrics_undefined,
        metrics_need_a_square_matrix
    ];
    on_each(Target::ALL, "evaluation", tests)
}

fn cases(file: &str) -> Result<Vec<Value>, Failed> {
    let text = std::fs::read_to_string(format!("tests/conformance/evaluation/{file}.jsonl"))?;
    assert!(!text.is_empty());
    Ok(text.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

fn decode(tensor: &Value, device: &Device) -> Result<Tensor, Failed> {
    let dtype =
        DType::ALL.iter().find(|dtype| tensor["dtype"] == dtype.name()).ok_or("no dtype")?;
    let bytes = hex::decode(tensor["data"].as_str().ok_or("no data")?)?;
    let shape: Vec<usize> = from_value(tensor["shape"].clone())?;
    Ok(Tensor::from_bytes(&bytes, *dtype, &shape)?.to_device(device)?)
}

/// Every metric, under its name in the cases.
fn named_metrics(metrics: &Metrics) -> Vec<(String, Vec<f64>)> {
    let mut all = Vec::from(
        [
            ("accuracy", vec![metrics.accuracy()]),
            ("kappa", vec![metrics.kappa()]),
            ("matthews", vec![metrics.matthews()]),
            ("support", metrics.support()),
            ("normalized true", metrics.normalized(Normalize::True).unwrap()),
            ("normalized pred", metrics.normalized(Normalize::Predicted).unwrap()),
            ("normalized all", metrics.normalized(Normalize::All).unwrap()),
        ]
        .map(|(name, values)| (name.to_owned(), values)),
    );
    use Score::*;
    for score in [Precision, Recall, F1, IoU, Dice] {
        let name = format!("{:?}", if score == Dice { F1 } else { score }).to_lowercase();
        all.push((format!("{name} each"), metrics.per_class(score)));
        for average in [Average::Macro, Average::Micro, Average::Weighted] {
            let name = format!("{name} {average:?}").to_lowercase();
            all.push((name, vec![metrics.mean(score, average)]));
        }
    }
    all
}

fn metrics_equal_scikit_learns(device: &Device) -> Verdict {
    /// Both sides round a few sums of up to 81 terms, in different orders.
    const TOLERANCE: f64 = 1e-14;
    let agree = |(found, expected): (&f64, &Option<f64>)| match expected {
        Some(expected) => (found - expected).abs() <= TOLERANCE * expected.abs().max(1.0),
        None => found.is_nan(),
    };
    for case in cases("metrics")? {
        let all = named_metrics(&Metrics::of(decode(&case["matrix"], device)?)?);
        let expected: BTreeMap<String, Vec<Option<f64>>> = from_value(case["expected"].clone())?;
        for (name, expected) in expected {
            let mut namesakes = all.iter().filter(|(other, _)| *other == name).peekable();
            assert!(namesakes.peek().is_some(), "there is no metric {name}");
            for (_, found) in namesakes {
                let equal = found.len() == expected.len() && found.iter().zip(&expected).all(agree);
                assert!(equal, "{name} of {} is {found:?}, not {expected:?}", case["name"]);
            }
        }
    }
    Ok(())
}

fn the_argmax_is_numpys(device: &Device) -> Verdict {
    for case in cases("argmax")? {
        let (labels, scores) = (decode(&case["labels"], device)?, decode(&case["scores"], device)?);
        let axis: usize = from_value(case["class_axis"].clone())?;
        let mut totals = ConfusionAccumulator::new(device, scores.shape()[axis])?;
        totals.update_scores(&labels, &scores, axis)?;
        let expected: Vec<i64> = from_value(case["expected"].clone())?;
        assert_eq!(counts(&totals)?, expected, "{}", case["name"]);
    }
    Ok(())
}

fn no_samples_leave_metrics_undefined(device: &Device) -> Verdict {
    for (name, values) in named_metrics(&ConfusionAccumulator::new(device, 3)?.metrics()?) {
        let is_a_count = name == "support" || name.starts_with("normalized");
        let is_right = |value: &f64| if is_a_count { value.to_bits() == 0 } else { value.is_nan() };
        assert!(values.iter().all(is_right), "{name} is {values:?}");
    }
    Ok(())
}

fn metrics_need_a_square_matrix(device: &Device) -> Verdict {
    for shape in [&[][..], &[4], &[2, 3], &[0, 0], &[2, 2, 2]] {
        let matrix = Tensor::zeros(device, DType::I64, shape)?;
        assert_refused(Metrics::of(&matrix), "invalid_argument", &format!("not {shape:?}"));
    }
    assert_refused(Metrics::of(tensor(device, &[1f32], &[1, 1])?), "invalid_argument", "not f32");
    let matrix = tensor(device, &[1, 2, 3, 4], &[2, 2])?;
    assert_eq!(Metrics::of(matrix.permute(&[1, 0])?)?.support(), [4.0, 6.0]);
    Ok(())
}
