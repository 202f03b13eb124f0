//! Ops that the crate knows nothing of, through its public interface alone.
#![cfg(feature = "sim")]

use serde::{Deserialize, Serialize};
use twinops::{BinaryOp, DType, Device, Result, Tensor, broadcast};
use twinops_verify::{Arguments, Array, Draw, Op, Tensors, Tolerance, check};

/// Doubles `x`, except that off the CPU it adds `error` to a last axis past `LONGEST_RIGHT`.
struct Double {
    error: f32,
}

const LONGEST_RIGHT: usize = 40;

impl Op for Double {
    type Params = ();

    fn name(&self) -> &str {
        "double"
    }

    fn draw(&self, draw: &mut Draw) -> ((), Arguments) {
        let shape = draw.any_shape();
        ((), Arguments::new().input("x", draw.any_array(DType::F32, &shape)))
    }

    fn run(&self, (): &(), tensors: &Tensors) -> Result<Vec<Tensor>> {
        let doubled = broadcast(BinaryOp::Multiply, &tensors["x"], 2)?;
        let is_long = doubled.shape().last() > Some(&LONGEST_RIGHT);
        if self.error != 0.0 && is_long && !tensors.device().is_cpu() {
            return Ok(vec![broadcast(BinaryOp::Add, &doubled, self.error)?]);
        }
        Ok(vec![doubled])
    }
}

#[test]
fn a_right_op_passes_on_every_device() {
    let report = check(Double { error: 0.0 }).cases(30).most_elements(2000).run().unwrap();
    let (text, has_gpu) = (report.to_string(), Device::cuda(0).is_ok());
    assert_eq!(text.matches(": 30 passed, 0 failed\n").count(), 4 + usize::from(has_gpu), "{text}");
    assert_eq!((report.used_a_gpu(), text.contains("the GPU: skipped")), (has_gpu, !has_gpu));
}

#[test]
fn a_fault_is_found_shrunk_saved_and_replayed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("failures.jsonl");
    let faulty = check(Double { error: 1.0 }).most_elements(5000).failures(&path);
    let error = faulty.run().unwrap_err();
    assert!(error.to_string().starts_with("double on the simulated tiny card: "), "{error}");
    assert!(format!("{error:?}").contains("41 of 41 elements wrong"), "{error}");

    let saved = std::fs::read_to_string(&path).unwrap();
    assert_eq!((saved.lines().count(), error.failures().len()), (3, 3));
    for line in saved.lines() {
        let x = &serde_json::from_str::<serde_json::Value>(line).unwrap()["inputs"]["x"];
        assert_eq!(x["data"], "00".repeat(4 * (LONGEST_RIGHT + 1)));
        assert!(x["view"].is_null(), "{x}");
    }

    let accounts = |error: twinops_verify::CheckError| -> Vec<_> {
        error.failures().iter().map(ToString::to_string).collect()
    };
    assert_eq!(accounts(faulty.replay(&path).unwrap_err()), accounts(error));
    let mended = check(Double { error: 0.0 }).replay(&path).unwrap();
    assert!(mended.to_string().contains("3 passed, 0 failed"));
}

#[test]
fn a_failure_is_reported_though_it_cannot_be_saved() {
    let folder = tempfile::tempdir().unwrap();
    let faulty = check(Double { error: 1.0 }).cases(20).failures(folder.path());
    let error = faulty.run().unwrap_err().to_string();
    assert!(error.contains("elements wrong") && error.contains("could not save"), "{error}");
}

/// Adds floats in an order that differs from the twin's.
struct Total {
    states_its_order: bool,
}

#[derive(Serialize, Deserialize)]
struct Classes {
    count: usize,
}

impl Op for Total {
    type Params = Classes;

    fn name(&self) -> &str {
        "total"
    }

    fn draw(&self, draw: &mut Draw) -> (Classes, Arguments) {
        let len = draw.between(100, 300);
        let terms: Vec<_> = (0..len).map(|_| (draw.fraction() - 0.5) / 3.0).collect();
        let terms = Array::new(DType::F64, &[len], &terms);
        (Classes { count: draw.between(1, 3) }, Arguments::new().input("terms", terms))
    }

    fn run(&self, classes: &Classes, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let (mut terms, mut sums) = (tensors["terms"].to_vec::<f64>()?, vec![0.0; classes.count]);
        if !tensors.device().is_cpu() {
            terms.reverse();
        }
        sums[0] = terms.iter().sum();
        Ok(vec![Tensor::from_vec(sums, &[1, classes.count])?.to_device(tensors.device())?])
    }

    fn tolerance(&self, _: &Classes, arguments: &Arguments, _: &Array) -> Tolerance {
        let terms = arguments["terms"].values().map(|term| (0, term));
        let exact = Tolerance::default();
        if self.states_its_order { exact.any_sum_order(terms) } else { exact }
    }
}

#[test]
fn bits_must_agree_unless_the_op_states_a_tolerance() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("failures.jsonl");
    let run = |states_its_order| check(Total { states_its_order }).cases(3).failures(&path).run();
    run(true).unwrap();
    assert!(!path.exists());
    assert!(
        run(false).unwrap_err().to_string().contains("elements wrong in the result: at [0, 0]")
    );
}

/// Every device refuses it alike.
struct Refused;

impl Op for Refused {
    type Params = ();

    fn name(&self) -> &str {
        "refused"
    }

    fn draw(&self, _: &mut Draw) -> ((), Arguments) {
        ((), Arguments::new().input("x", Array::new(DType::F32, &[], &[1.0])))
    }

    fn run(&self, (): &(), tensors: &Tensors) -> Result<Vec<Tensor>> {
        Ok(vec![broadcast(BinaryOp::ShiftLeft, &tensors["x"], 1)?])
    }
}

#[test]
fn agreeing_only_in_errors_is_no_pass() {
    let error = check(Refused).cases(3).run().unwrap_err().to_string();
    assert!(
        error.contains("answered no case: the last gave the error invalid_argument"),
        "{error}"
    );
}
