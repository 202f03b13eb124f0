//! Areas, curves, top-k accuracy and reliability, against their definitions.

use crate::every_op::Form;
use crate::large::Scale;
use crate::sanitizer::Bench;
use crate::suite::Suite;
use crate::support::{assert_refused, assert_works, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    Areas, Average, CurveAccumulator, DType, Device, ReliabilityAccumulator, Result, ScoreKind,
    Tensor, TopKAccumulator, areas, astype, class_areas, curve,
};

inventory::submit!(Suite {
    name: "classifier",
    trials,
    forms: &[
        Form {
            name: "areas",
            call: |x, y| values(&class_areas((y & 1)?.slice(1, ..1, 1)?, x.slice(1, ..1, 1)?)?),
            into: None
        },
        Form {
            name: "streamed_areas",
            call: |x, y| values(&streamed(
                &*(y & 1)?.slice(1, ..2, 1)?,
                &*astype(x, DType::U8)?.slice(1, ..2, 1)?
            )?),
            into: None
        },
        Form {
            name: "reliability",
            call: |x, y| vector(
                &Device::cpu(),
                &[calibration_error(&*y.slice(1, ..1, 1)?, x, ScoreKind::Logits)?]
            ),
            into: None
        },
    ],
    jobs: &[
        ("curve", |x, y| vector(&Device::cpu(), &curve((y & 1)?, x)?.thresholds)),
        ("top-k accuracy", top_k),
    ],
    large: named![every_sample],
    sanitizer: &[("classifier", &["classifier_", "sort_"], every_pass)],
    ..Suite::EMPTY
});

fn trials() -> Vec<Trial> {
    let tests = named![
        areas_follow_their_definitions,
        scores_are_never_taken_for_logits,
        ties_go_to_the_lower_class,
        bins_include_their_upper_edge,
        a_bad_batch_counts_nothing
    ];
    let mut trials = on_each(Target::ALL, "classifier", tests);
    trials.extend(on_each(
        &[Target::Cpu, Target::Narrow, Target::Gpu],
        "classifier",
        named![crowded_counters_carry, several_tiles_are_sorted],
    ));
    trials
}

fn values(classes: &[Areas]) -> Result<Tensor> {
    vector(
        &Device::cpu(),
        &Vec::from_iter(
            classes.iter().flat_map(|class| [class.roc_auc.value, class.average_precision.value]),
        ),
    )
}

fn streamed(labels: &Tensor, scores: &Tensor) -> Result<Vec<Areas>> {
    let mut seen = CurveAccumulator::new(scores.device());
    seen.update(labels, scores)?;
    seen.class_areas()
}

fn calibration_error(labels: &Tensor, scores: &Tensor, kind: ScoreKind) -> Result<f64> {
    let mut seen = ReliabilityAccumulator::new(4, kind)?;
    seen.update(labels, scores).map(|()| seen.calibration_error())
}

fn top_k(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let mut seen = TopKAccumulator::new();
    seen.update(y.slice(1, ..1, 1)?.reshape(&y.shape()[..1])?, x)?;
    vector(&Device::cpu(), seen.counts())
}

fn by_definition(samples: &[(bool, f64)]) -> [f64; 2] {
    let of = |label| samples.iter().filter(move |sample| sample.0 == label).map(|sample| sample.1);
    let reaching = |label, score| of(label).filter(|&other| other >= score).count() as f64;
    let wins = |own: f64| {
        of(false).map(|other| if own == other { 0.5 } else { f64::from(own > other) }).sum::<f64>()
    };
    let precision = |own| reaching(true, own) / (reaching(true, own) + reaching(false, own));
    let [positives, negatives] = [true, false].map(|label| of(label).count() as f64);
    [
        of(true).map(wins).sum::<f64>() / positives / negatives,
        of(true).map(precision).sum::<f64>() / positives,
    ]
}

fn areas_follow_their_definitions(device: &Device) -> Verdict {
    let mut rng = fastrand::Rng::with_seed(1);
    let labels: Vec<_> = (0..300).map(|_| rng.u8(..3)).collect();
    // Ties, both zeros, and neighbours that share a cell of the grid.
    let scores: Vec<_> = (0..900)
        .map(|_| {
            f64::from(rng.i8(-4..9))
                * 0.5
                * (1.0 + 1e-6 * f64::from(rng.u8(..3)))
                * [1.0, -1.0][rng.usize(..2)]
        })
        .collect();
    for dtype in [DType::I8, DType::BF16, DType::F32, DType::F64] {
        let (given, scores) =
            (vector(device, &labels)?, astype(tensor(device, &scores, &[300, 3])?, dtype)?);
        let (exact, streamed, seen) = (
            class_areas(&given, &scores)?,
            streamed(&given, &scores)?,
            astype(&scores, DType::F64)?.to_vec::<f64>()?,
        );
        for class in 0..3 {
            let samples = Vec::from_iter(
                labels
                    .iter()
                    .zip(seen.chunks(3))
                    .map(|(&label, row)| (usize::from(label) == class, row[class])),
            );
            let found = [&exact, &streamed]
                .map(|areas| [areas[class].roc_auc, areas[class].average_precision]);
            for (which, expected) in by_definition(&samples).into_iter().enumerate() {
                let (exact, streamed) = (found[0][which], found[1][which]);
                assert!(
                    (exact.value - expected).abs() < 1e-13,
                    "{dtype}: {exact:?} for {expected}"
                );
                assert!(
                    streamed.lower - 1e-13 <= expected && expected <= streamed.upper + 1e-13,
                    "{dtype}: {streamed:?} for {expected}"
                );
                assert_eq!(streamed.lower == streamed.upper, dtype.size() <= 2);
            }
        }
    }
    Ok(())
}

fn scores_are_never_taken_for_logits(device: &Device) -> Verdict {
    let (labels, scores) =
        (vector(device, &[0, 1, 0, 1, 1])?, vector(device, &[40f32, 41.0, 42.0, 43.0, 44.0])?);
    assert_eq!(areas(&labels, &scores, Average::Macro)?.roc_auc.value, 5.0 / 6.0);
    assert_eq!(streamed(&labels, &scores)?[0].roc_auc.lower, 5.0 / 6.0);
    assert_eq!(curve(&labels, &scores)?.true_positives, [1, 2, 2, 3, 3]);
    assert_refused(
        calibration_error(&labels, &scores, ScoreKind::Probabilities),
        "invalid_argument",
        "score 40.0 at position [0] is not a probability",
    );
    assert!((calibration_error(&labels, &scores, ScoreKind::Logits)? - 0.4).abs() < 1e-9);
    Ok(())
}

fn ties_go_to_the_lower_class(device: &Device) -> Verdict {
    for (classes, dtype) in [(2, DType::F16), (9, DType::F64), (300, DType::F32)] {
        let zeros =
            Vec::from_iter((0..classes * classes).map(|at| if at % 3 == 0 { -0f32 } else { 0.0 }));
        let mut seen = TopKAccumulator::new();
        seen.update(
            vector(device, &Vec::from_iter(0..classes as i64))?.slice(0, 1.., 1)?,
            astype(tensor(device, &zeros, &[classes; 2])?, dtype)?.slice(0, 1.., 1)?,
        )?;
        assert_eq!(seen.counts(), [vec![0], vec![1; classes - 1]].concat());
        seen.reset()?;
        assert!(seen.accuracy(1).is_nan());
    }
    Ok(())
}

fn bins_include_their_upper_edge(device: &Device) -> Verdict {
    let mut seen = ReliabilityAccumulator::new(4, ScoreKind::Probabilities)?;
    seen.update(
        vector(device, &[false, true, true, true])?,
        vector(device, &[0.0, 0.25, 0.25f64.next_up(), 1.0])?,
    )?;
    seen.update(vector(device, &[1u8, 1])?, tensor(device, &[0.5f32, 0.5, 0.25, 0.75], &[2, 2])?)?;
    let bins =
        Vec::from_iter(seen.diagram().iter().map(|bin| (bin.count, bin.confidence, bin.accuracy)));
    assert_eq!(bins, [(2, 0.125, 0.5), (2, 0.375, 0.5), (1, 0.75, 1.0), (1, 1.0, 1.0)]);
    seen.reset()?;
    assert!(seen.calibration_error().is_nan());
    let mut of_logits = ReliabilityAccumulator::new(4, ScoreKind::Logits)?;
    assert_refused(seen.merge(&of_logits), "invalid_argument", "one takes logits");
    // An `f32` cannot hold these.
    let logits = tensor(device, &[(1 << 24) + 3, 0, (1 << 24) + 1, 0], &[2, 2])?;
    of_logits.update(vector(device, &[0, 0])?, logits)?;
    assert_eq!(of_logits.calibration_error(), 0.0);
    Ok(())
}

fn a_bad_batch_counts_nothing(device: &Device) -> Verdict {
    let mut seen = CurveAccumulator::new(device);
    seen.update(vector(device, &[0, 1])?, vector(device, &[0f32, 1.0])?)?;
    for len in [3, 20_000] {
        let with_last = |last: f32| vector(device, &[vec![0.0; len - 1], vec![last]].concat());
        let (zeros, place) = (with_last(0.0)?, format!("at position [{}]", len - 1));
        for (labels, scores, words) in [
            (
                astype(with_last(-1.0)?, DType::I64)?,
                &zeros,
                format!("label -1 {place} is not 0 or 1"),
            ),
            (with_last(0.5)?, &zeros, format!("label 0.5 {place}")),
            (astype(&zeros, DType::U8)?, &with_last(f32::NAN)?, format!("score NaN {place}")),
        ] {
            assert_refused(seen.update(&labels, scores), "invalid_argument", &words);
            assert_refused(areas(&labels, scores, Average::Macro), "invalid_argument", &words);
            assert_refused(
                calibration_error(&labels, scores, ScoreKind::Probabilities),
                "invalid_argument",
                &words,
            );
        }
    }
    let floats = vector(device, &[5f32, 0.5])?;
    assert_refused(curve(&floats, &floats), "invalid_argument", "at position [0]");
    let (labels, scores) = (vector(device, &[2])?, tensor(device, &[0f32, 1.0], &[1, 2])?);
    assert_refused(
        TopKAccumulator::new().update(&labels, &scores),
        "invalid_argument",
        "label 2 at position [0] is not a class from 0 to 1",
    );
    assert_refused(seen.update(&labels, &scores), "invalid_argument", "it has 1 classes, not 2");
    assert_refused(
        seen.update(&labels, &labels),
        "invalid_argument",
        "counted f32, so it takes no i32",
    );
    assert_refused(curve(&scores, &labels), "shape_mismatch", "labels [n] need");
    assert_eq!(seen.curve(None)?.false_positives, [0, 1]);
    seen.reset()?;
    assert!(seen.curve(None)?.thresholds.is_empty());
    assert_works(device)
}

/// Zeros are the warps' favourites, which leaves the other cells to wrap.
fn crowded_counters_carry(device: &Device) -> Verdict {
    const EACH: u64 = 75_000;
    let labels = vector(device, &Vec::from_iter((0..7 * EACH).map(|at| at % 7 == 6)))?;
    let scores = vector(device, &Vec::from_iter((0..7 * EACH).map(|at| f32::from(at % 7 >= 5))))?;
    let mut seen = CurveAccumulator::new(device);
    seen.update(&labels, &scores)?;
    let curve = seen.curve(Some(0))?;
    assert_eq!([curve.true_positives, curve.false_positives], [[EACH, EACH], [EACH, 6 * EACH]]);
    assert_eq!(calibration_error(&labels, &scores, ScoreKind::Probabilities)?, 1.0 / 7.0);
    Ok(())
}

fn several_tiles_are_sorted(device: &Device) -> Verdict {
    const LEN: usize = 20_001;
    let mut scores = Vec::from_iter((0..LEN).map(|at| at as i32 * 401));
    fastrand::Rng::with_seed(1).shuffle(&mut scores);
    let found = curve(Tensor::zeros(device, DType::U8, &[LEN])?, vector(device, &scores)?)?;
    assert!(found.thresholds.into_iter().eq((0..LEN).rev().map(|at| at as f64 * 401.0)));
    Ok(())
}

fn every_sample(device: &Device, scale: &Scale) -> Verdict {
    let marks = scale.marked(device, 0u8, 1)?;
    let areas = streamed(&marks, &marks)?[0];
    assert_eq!(
        (areas.positives, areas.roc_auc.lower),
        (twinops::sum(&marks, ..)?.to_scalar()?, 1.0)
    );
    assert_eq!(calibration_error(&marks, &marks, ScoreKind::Probabilities)?, 0.0);
    Ok(())
}

fn every_pass(bench: &mut Bench<'_>) -> Result<()> {
    let (labels, scores) =
        (bench.random(DType::I64, &[301], 3)?, bench.random(DType::F32, &[301, 3], 99)?);
    bench
        .keep(&values(&[class_areas(&labels, &scores)?, streamed(&labels, &scores)?].concat())?)?;
    bench.keep(&vector(
        &Device::cpu(),
        &[calibration_error(&labels, &scores, ScoreKind::Logits)?],
    )?)?;
    let (labels, scores) =
        (bench.random(DType::I64, &[16_385], 2)?, bench.random(DType::F32, &[16_385], 99)?);
    let few = class_areas(labels.slice(0, ..999, 1)?, scores.slice(0, ..999, 1)?)?;
    bench.keep(&values(&[few, streamed(&labels, &scores)?].concat())?)
}
