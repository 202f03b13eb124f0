//! Reranking a shortlist by its vectors: the argument checks.

mod cpu;
mod gpu;

use crate::common::fault::{Check, Offender};
use crate::{DType, Error, Result, Tensor};
use twinops_kernels::dtype::extend_int;
use twinops_kernels::ops::rescore::{Formula, Ids, rescore_find_bad_id, takes};

const OP: &str = "rescore";
/// Of a shortlist, and of the results for a query.
const LONGEST: usize = 1 << 16;
const MOST_DIMENSIONS: usize = 1 << 22;

/// How [`rescore`] compares two vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VectorMetric {
    /// The dot product. The greatest is the best.
    #[default]
    Dot,
    /// The cosine of their angle, or 0 if either is a zero vector. The greatest is the best.
    Cosine,
    /// The squared Euclidean distance. The least is the best.
    L2,
}

/// The names `dot`, `cosine` and `l2`.
impl std::str::FromStr for VectorMetric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "dot" => Ok(Self::Dot),
            "cosine" => Ok(Self::Cosine),
            "l2" => Ok(Self::L2),
            _ => Err(Error::invalid(
                OP,
                format!("the metric must be dot, cosine or l2, not {name:?}"),
            )),
        }
    }
}

/// The result of [`rescore`]: a row of `k` for each query, best first.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rescored {
    /// They are `f32`.
    pub scores: Tensor,
    /// They are `i64`.
    pub ids: Tensor,
}

/// The best `k` of each query's shortlist of `ids`, `[m, listed]`, by comparing `queries`, `[m, d]`, with
/// those rows of `vectors`, `[n, d]`. Both may be `f32`, `f16`, `bf16` or `i8`. A single query, `[d]`, has
/// ids of one axis.
///
/// Scores are summed in `f32` and in one order, so every device gives the same bits. Ties go to the lower
/// id. A NaN comes after every number, and an id of -1 last, with the worst infinity as its score.
///
/// It runs where the vectors are, and reads only the listed ones. So they may stay in a mapped file, while
/// the queries and ids come from a search on a GPU.
///
/// ```
/// use twinops::{VectorMetric, View, rescore};
///
/// let vectors = View::from_slice(&[1.0f32, 0.0, 0.0, 1.0, 3.0, 4.0], &[3, 2])?;
/// let (query, ids) = (View::from_slice(&[0.0f32, 2.0], &[2])?, View::from_slice(&[0, -1, 2], &[3])?);
/// let best = rescore(&vectors, &query, &ids, 2, VectorMetric::Cosine)?;
/// assert_eq!((best.ids.to_vec::<i64>()?, best.scores.to_vec::<f32>()?), (vec![2, 0], vec![0.8, 0.0]));
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::IndexOutOfBounds`] for any other id that is no row, [`Error::ShapeMismatch`], and
/// [`Error::InvalidArgument`] for another dtype, or a `k` or a shortlist past 65,536.
pub fn rescore(
    vectors: impl AsRef<Tensor>,
    queries: impl AsRef<Tensor>,
    ids: impl AsRef<Tensor>,
    k: usize,
    metric: VectorMetric,
) -> Result<Rescored> {
    let (vectors, queries, ids) = (vectors.as_ref(), queries.as_ref(), ids.as_ref());
    let [m, listed, dimensions] = check(vectors, queries, ids, k)?;
    let (device, shape) = (vectors.device(), &[m, k][2 - ids.shape().len()..]);
    let moved =
        |input: &Tensor| (input.device() != device).then(|| input.to_device(device)).transpose();
    let (moved_queries, moved_ids) = (moved(queries)?, moved(ids)?);
    let (queries, given) =
        (moved_queries.as_ref().unwrap_or(queries), moved_ids.as_ref().unwrap_or(ids));
    let mut best = Rescored {
        scores: Tensor::unfilled(OP, device, DType::F32, shape)?,
        ids: Tensor::unfilled(OP, device, DType::I64, shape)?,
    };
    best.scores.check_room_for_both(&best.ids)?;
    let formula = match metric {
        VectorMetric::Dot => Formula::Dot,
        VectorMetric::Cosine => Formula::Cosine,
        VectorMetric::L2 => Formula::L2,
    };
    let (queries, ids) = (&*queries.reshape(&[m, dimensions])?, &*given.reshape(&[m, listed])?);
    let request = Request { formula, vectors, queries, ids, given, k };
    match device.gpu() {
        _ if m == 0 => {}
        Some(gpu) => gpu::run(gpu, &request, &mut best)?,
        None => cpu::run(&request, &mut best)?,
    }
    Ok(best)
}

/// The queries, the ids of each, and the dimensions.
fn check(vectors: &Tensor, queries: &Tensor, ids: &Tensor, k: usize) -> Result<[usize; 3]> {
    let refuse = |reason: String| Err(Error::invalid(OP, reason));
    if let Some(input) = [vectors, queries].into_iter().find(|input| !takes(input.dtype())) {
        return refuse(format!(
            "vectors and queries must be f32, f16, bf16 or i8, not {}",
            input.dtype()
        ));
    }
    if ![DType::I32, DType::I64].contains(&ids.dtype()) {
        return refuse(format!("the ids must be i32 or i64, not {}", ids.dtype()));
    }
    let (outer, dimensions) = match (vectors.shape(), queries.shape()) {
        (&[_, d], [outer @ .., own]) if *own == d && outer.len() <= 1 => (outer, d),
        (vectors, queries) => {
            return Err(Error::shapes(
                OP,
                "vectors [n, d] need queries [m, d] or [d]",
                vectors,
                queries,
            ));
        }
    };
    let Some((&listed, _)) = ids.shape().split_last().filter(|(_, own)| *own == outer) else {
        return Err(Error::shapes(
            OP,
            "each query needs a row of ids",
            queries.shape(),
            ids.shape(),
        ));
    };
    match (k, listed, dimensions) {
        (1..=LONGEST, ..=LONGEST, ..=MOST_DIMENSIONS) => {
            Ok([outer.iter().product(), listed, dimensions])
        }
        (1..=LONGEST, ..=LONGEST, _) => {
            refuse(format!("{dimensions} dimensions are past the limit of {MOST_DIMENSIONS}"))
        }
        (1..=LONGEST, ..) => {
            refuse(format!("a shortlist of {listed} is past the limit of {LONGEST}"))
        }
        _ => refuse(format!("k must be from 1 to {LONGEST}, not {k}")),
    }
}

/// A call whose arguments have been checked, and are matrices on one device.
struct Request<'a> {
    formula: Formula,
    vectors: &'a Tensor,
    queries: &'a Tensor,
    ids: &'a Tensor,
    /// The ids in the caller's shape.
    given: &'a Tensor,
    k: usize,
}

impl Request<'_> {
    fn in_bounds(&self) -> Check<Ids> {
        let len = self.vectors.shape()[0];
        Check::new(
            OP,
            (Ids(len as u64), &rescore_find_bad_id),
            [self.given; 2],
            move |Offender { position, dtype, bits, .. }| Error::IndexOutOfBounds {
                op: OP,
                position,
                index: extend_int(dtype, bits) as i64,
                axis: 0,
                len,
            },
        )
    }
}
