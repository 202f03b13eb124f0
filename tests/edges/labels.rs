//! Labels as floats, in shapes with extra axes, and with an ignored class.

use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    Average, ConfusionAccumulator, ConfusionOptions, Device, Error, Result, Score, Tensor, bf16,
    confusion_matrix, f16,
};

pub fn trials() -> Vec<Trial> {
    let tests = named![
        whole_floats_count_as_their_ints,
        a_fraction_is_named_even_where_strays_are_skipped,
        axes_of_length_one_do_not_matter,
        an_ignored_class_has_no_scores,
    ];
    on_each(Target::ALL, "labels", tests)
}

/// The values in each float dtype.
fn as_floats(device: &Device, values: &[f32]) -> Result<Vec<Tensor>> {
    let (shape, each) = ([values.len()], || values.iter().copied());
    let on_cpu = [
        Tensor::from_vec(each().map(f16::from_f32).collect(), &shape)?,
        Tensor::from_vec(each().map(bf16::from_f32).collect(), &shape)?,
        Tensor::from_vec(each().collect(), &shape)?,
        Tensor::from_vec(each().map(f64::from).collect(), &shape)?,
    ];
    on_cpu.iter().map(|floats| floats.to_device(device)).collect()
}

fn whole_floats_count_as_their_ints(device: &Device) -> Verdict {
    const LEN: usize = 3001;
    let label = |at: usize| [-0.0, 1.0, 2.0, -1.0, 2.0][at % 5];
    let prediction = |at: usize| if at % 5 == 3 { f32::NAN } else { (at % 3) as f32 };
    let mut expected = [0i64; 9];
    for at in (0..LEN).filter(|at| at % 5 != 3) {
        expected[label(at) as usize * 3 + at % 3] += 1;
    }
    let one_hot = (0..3 * LEN).map(|at| f32::from(at / 3 % 3 == at % 3)).collect();
    let scores = Tensor::from_vec(one_hot, &[LEN, 3])?.to_device(device)?;
    let [labels, predictions] = [label, prediction].map(|of| (0..LEN).map(of).collect::<Vec<_>>());
    let options = ConfusionOptions::new().ignore_label(-1);
    let predictions = as_floats(device, &predictions)?;
    for (labels, predictions) in as_floats(device, &labels)?.iter().zip(predictions.iter().rev()) {
        assert_eq!(confusion_matrix(labels, predictions, options)?.to_vec::<i64>()?, expected);
        let mut totals = ConfusionAccumulator::new(device, options.classes(3))?;
        totals.update(labels, predictions)?;
        totals.update_scores(labels, &scores, 1)?;
        assert_eq!(totals.into_counts()?.to_vec::<i64>()?, expected.map(|count| 2 * count));
    }
    Ok(())
}

fn a_fraction_is_named_even_where_strays_are_skipped(device: &Device) -> Verdict {
    let zeros = Tensor::from_vec(vec![0i64, i64::MIN, 0, 0], &[4])?.to_device(device)?;
    let skipping = ConfusionOptions::new().classes(2).skip_out_of_range(true);
    for bad in [0.5, -0.25, f32::NAN, f32::INFINITY] {
        for floats in as_floats(device, &[1.0, 0.0, 7.0, bad])? {
            let mut totals = ConfusionAccumulator::new(device, skipping)?;
            totals.update(zeros.slice(0, ..3, 1)?, floats.slice(0, ..3, 1)?)?;
            let errors = [
                confusion_matrix(&zeros, &floats, skipping).unwrap_err(),
                totals.update(&zeros, &floats).and_then(|()| totals.counts()).unwrap_err(),
            ];
            for error in errors.map(|error| error.to_string()) {
                let named = format!("{bad} at position [3] of the predictions");
                assert!(error.contains(&named) && error.contains("whole"), "{error}");
            }
            assert_eq!(totals.counts()?.to_vec::<i64>()?, [0, 1, 0, 0]);
        }
    }
    for floats in as_floats(device, &[1.0, -2.0])? {
        let error = confusion_matrix(&floats, &floats, 2).unwrap_err();
        assert!(matches!(error, Error::LabelOutOfRange { label: -2, input: "labels", .. }));
    }
    Ok(())
}

fn axes_of_length_one_do_not_matter(device: &Device) -> Verdict {
    let tensor = |values: [u8; 6], shape: &[usize]| {
        Tensor::from_vec(values.to_vec(), shape)?.to_device(device)
    };
    let labels = tensor([0, 1, 1, 0, 0, 1], &[2, 1, 3])?;
    let predictions = tensor([0, 0, 1, 0, 0, 1], &[3, 2, 1])?;
    let predictions = predictions.permute(&[1, 0, 2])?;
    let weights = tensor([1, 2, 3, 4, 5, 6], &[1, 2, 3])?;
    let options = ConfusionOptions::new().weights(&weights);
    assert_eq!(confusion_matrix(&labels, &predictions, options)?.to_vec::<i64>()?, [10, 0, 3, 8]);

    let mut totals = ConfusionAccumulator::new(device, 6)?;
    for error in [
        confusion_matrix(&labels, &weights, 6).unwrap_err(),
        totals.update(&labels, &weights).and_then(|()| totals.counts()).unwrap_err(),
    ] {
        assert!(matches!(error, Error::LabelOutOfRange { position, .. } if position == [0, 1, 2]));
    }
    for shape in [&[6][..], &[3, 2]] {
        let error = confusion_matrix(&labels, tensor([0; 6], shape)?, 2).unwrap_err();
        assert_eq!(error.kind(), "shape_mismatch");
    }
    Ok(())
}

fn an_ignored_class_has_no_scores(device: &Device) -> Verdict {
    let options = ConfusionOptions::new().classes(3).ignore_label(0);
    let mut totals = ConfusionAccumulator::new(device, options)?;
    let [labels, predictions] = [[0, 1, 1, 2, 2], [0, 1, 0, 2, 2]].map(Vec::from);
    totals.update(Tensor::from_vec(labels, &[5])?, Tensor::from_vec(predictions, &[5])?)?;
    let metrics = totals.metrics()?;
    assert!(metrics.per_class(Score::IoU)[0].is_nan());
    assert_eq!(metrics.mean(Score::IoU, Average::Macro), 0.75);
    assert_eq!(metrics.mean(Score::Precision, Average::Micro), 1.0);
    assert_eq!((metrics.mean(Score::Recall, Average::Micro), metrics.accuracy()), (0.75, 0.75));
    Ok(())
}
