//! `rescore`

use crate::every_op::Form;
use crate::large::Scale;
use crate::sanitizer::Bench;
use crate::suite::Suite;
use crate::support::{assert_refused, assert_works, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use twinops::{DType, Device, Result, VectorMetric, astype, rescore};

inventory::submit!(Suite {
    name: "rescore",
    trials: || on_each(
        Target::ALL,
        "rescore",
        named![
            each_metric,
            every_dimension_counts_once,
            vectors_may_stay_on_the_cpu,
            bad_arguments
        ]
    ),
    forms: &[Form {
        name: "rescore",
        call: |x, y| Ok(rescore(
            astype(x, DType::F16)?,
            astype(y, DType::F32)?,
            y,
            3,
            VectorMetric::Cosine
        )?
        .scores),
        into: None,
    }],
    large: named![far_vectors],
    sanitizer: &[("rescore", &["rescore_"], shortlists)],
    ..Suite::EMPTY
});

fn each_metric(device: &Device) -> Verdict {
    let vectors =
        tensor(device, &[3.0f32, 4.0, 0.0, 0.0, f32::NAN, 0.0, 0.0, 4.0, 0.0, -1.0], &[5, 2])?;
    let (query, ids) = (vector(device, &[0i8, 2])?, vector(device, &[-1, 4, 3, 2, 1, 0])?);
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    for (metric, best, scores) in [
        (VectorMetric::Dot, [0, 3, 1, 4], [8.0, 8.0, 0.0, -2.0, nan, -infinity, -infinity]),
        (VectorMetric::Cosine, [3, 0, 1, 4], [1.0, 0.8, 0.0, -1.0, nan, -infinity, -infinity]),
        (VectorMetric::L2, [1, 3, 4, 0], [4.0, 4.0, 9.0, 13.0, nan, infinity, infinity]),
    ] {
        let found = rescore(&vectors, &query, &ids, 7, metric)?;
        assert_eq!(found.ids.to_vec::<i64>()?, [&best[..], &[2, -1, -1]].concat(), "{metric:?}");
        assert_eq!(found.scores.to_bytes()?, scores.map(f32::to_le_bytes).as_flattened());
    }
    Ok(())
}

/// A lane loads four dimensions at a time, and takes the last again for those past the end.
fn every_dimension_counts_once(device: &Device) -> Verdict {
    let mut rng = fastrand::Rng::with_seed(1);
    for len in [31, 32, 33, 64, 100, 127, 128, 129, 200] {
        let [x, y] = [(); 2].map(|()| Vec::from_iter((0..len).map(|_| rng.i8(1..))));
        let expected: f32 = x.iter().zip(&y).map(|(&x, &y)| f32::from(x) * f32::from(y)).sum();
        let (vectors, query) = (tensor(device, &x, &[1, len])?, vector(device, &y)?);
        let found = rescore(vectors, query, vector(device, &[0])?, 1, VectorMetric::Dot)?;
        assert_eq!(found.scores.to_vec::<f32>()?, [expected], "{len} dimensions");
    }
    Ok(())
}

fn vectors_may_stay_on_the_cpu(device: &Device) -> Verdict {
    let vectors = tensor(&Device::cpu(), &[1i8, 5], &[2, 1])?;
    let found =
        rescore(&vectors, vector(device, &[2i8])?, vector(device, &[0, 1])?, 1, VectorMetric::Dot)?;
    assert_eq!(found.scores.as_slice::<f32>(), Some(&[10.0][..]));
    Ok(())
}

fn bad_arguments(device: &Device) -> Verdict {
    let (vectors, query) = (tensor(device, &[1i8, 5], &[2, 1])?, vector(device, &[2i8])?);
    let of =
        |query, ids: &[i64]| rescore(&vectors, query, vector(device, ids)?, 1, VectorMetric::Dot);
    assert_refused(
        of(&query, &[0, -2]),
        "index_out_of_bounds",
        "rescore: index -2 at position [1]",
    );
    assert_refused(of(&query, &[2]), "index_out_of_bounds", "of length 2");
    assert_refused(of(&vectors, &[0]), "shape_mismatch", "a row of ids");
    assert_refused(of(&vector(device, &[2.0])?, &[0]), "invalid_argument", "not f64");
    let long = query.broadcast_to(&[1, (1 << 22) + 1])?;
    let refusal = rescore(&long, &long, tensor(device, &[0i64], &[1, 1])?, 1, VectorMetric::Dot);
    assert_refused(refusal, "invalid_argument", "dimensions are past the limit");
    assert_works(device)
}

fn far_vectors(device: &Device, scale: &Scale) -> Verdict {
    let (vectors, limit) = (scale.marked(device, 1i8, 2)?, scale.limit() as i64);
    let (query, ids) = (vector(device, &[3i8])?, vector(device, &[limit + 1, limit])?);
    let found = rescore(vectors.reshape(&[scale.len(), 1])?, query, ids, 2, VectorMetric::Dot)?;
    assert_eq!(
        (found.ids.to_vec()?, found.scores.to_vec()?),
        (vec![limit, limit + 1], vec![6f32, 3.0])
    );
    Ok(())
}

fn shortlists(bench: &mut Bench<'_>) -> Result<()> {
    let (vectors, queries) =
        (bench.random(DType::F16, &[20, 131], 9)?, bench.random(DType::F32, &[5, 131], 9)?);
    let ids = bench.random(DType::I64, &[5, 33], 20)?;
    assert!(rescore(vectors.slice(0, ..9, 1)?, &queries, &ids, 3, VectorMetric::Dot).is_err());
    bench.keep(&rescore(&vectors, &queries, &ids, 3, VectorMetric::Cosine)?.scores)
}
