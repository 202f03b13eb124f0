//! Nearest codes by Hamming distance: the argument checks.

mod cpu;
mod gpu;
mod plan;

use crate::common::codes::count_rows;
use crate::copy::fill;
use crate::{DType, Error, Result, Tensor, View};

const OP: &str = "hamming_search";
const MAX_K: usize = 1 << 16;

/// The result of [`hamming_search`]: a row of `k` for each query, nearest first. A query without
/// an axis of queries has results without one.
#[derive(Debug)]
#[non_exhaustive]
pub struct Neighbors {
    /// The `i32` distances.
    pub distances: Tensor,
    /// The `i64` numbers of the codes' rows.
    pub ids: Tensor,
}

/// The `k` rows of `codes`, `[n, length]`, that are nearest by Hamming distance to each row of
/// `queries`, `[m, length]`. The search is exact, and ties go to the lower row. With fewer than `k`
/// codes, the places left over have the id -1 and the distance `i32::MAX`, as in faiss.
///
/// Codes of one axis, `[n]`, have one element each, as 64-bit hashes do, and their queries are `[m]`.
/// A single query, `[length]` or 0-d, gives results of `[k]`.
///
/// ```
/// use twinops::{View, hamming_search};
///
/// let codes = View::from_slice(&[0b1111u8, 0b0001, 0b0010, 0b0011], &[4, 1])?;
/// let queries = View::from_slice(&[0b0011u8], &[1, 1])?;
/// let nearest = hamming_search(&codes, &queries, 3)?;
/// assert_eq!(nearest.ids.to_vec::<i64>()?, [3, 1, 2]);
/// assert_eq!(nearest.distances.to_vec::<i32>()?, [0, 1, 1]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// As for [`hamming_pairs`](crate::hamming_pairs), and [`Error::InvalidArgument`] unless `k` is
/// from 1 to 65,536.
#[doc(alias = "IndexBinaryFlat", alias = "knn")]
pub fn hamming_search(
    codes: impl AsRef<Tensor>,
    queries: impl AsRef<Tensor>,
    k: usize,
) -> Result<Neighbors> {
    let (matrices, is_single) = as_matrices(codes.as_ref(), queries.as_ref())?;
    let [codes, queries] = matrices.each_ref().map(|matrix| &**matrix);
    let [n, m] = count_rows(OP, codes, queries)?;
    if !(1..=MAX_K).contains(&k) {
        return Err(Error::invalid(OP, format!("k must be from 1 to {MAX_K}, not {k}")));
    }
    let device = codes.device();
    let shape = &[m, k][is_single.into()..];
    let mut distances = Tensor::unfilled(OP, device, DType::I32, shape)?;
    let mut ids = Tensor::unfilled(OP, device, DType::I64, shape)?;
    distances.check_room_for_both(&ids)?;
    if m == 0 || n == 0 {
        fill(i32::MAX as u64, &distances.view_mut())?;
        fill(-1i64 as u64, &ids.view_mut())?;
    } else if codes.is_empty() {
        // Codes of no bytes all tie, so only the first `k` matter. A zero byte ties in the same way.
        let zero = Tensor::zeros(device, DType::U8, &[])?;
        let (codes, queries) = (zero.broadcast_to(&[n.min(k), 1])?, zero.broadcast_to(&[m, 1])?);
        Request { codes: &codes, queries: &queries, k }.run(&mut distances, &mut ids)?;
    } else {
        Request { codes, queries, k }.run(&mut distances, &mut ids)?;
    }
    Ok(Neighbors { distances, ids })
}

/// The codes and queries with a row for each, and whether the queries had no axis to count them.
fn as_matrices<'a>(codes: &'a Tensor, queries: &'a Tensor) -> Result<([View<'a>; 2], bool)> {
    let (code_rows, query_rows) = match (codes.shape(), queries.shape()) {
        (&[n], &[] | &[_] | &[_, 1]) => ([n, 1], [queries.len(), 1]),
        (&[n, len], &[query_len]) if len == query_len => ([n, len], [1, len]),
        (&[_, _], &[_, _]) => return Ok(([codes.view(), queries.view()], false)),
        (codes, queries) => {
            let rule = "codes [n, length] need queries [m, length] or [length], and codes [n] \
                        need [m] or one number";
            return Err(Error::shapes(OP, rule, codes, queries));
        }
    };
    let is_single = queries.shape().len() < codes.shape().len();
    Ok(([codes.reshape(&code_rows)?, queries.reshape(&query_rows)?], is_single))
}

/// A call whose arguments have been checked, with at least one code and one query, of at least a byte.
struct Request<'a> {
    codes: &'a Tensor,
    queries: &'a Tensor,
    k: usize,
}

impl Request<'_> {
    fn run(&self, distances: &mut Tensor, ids: &mut Tensor) -> Result<()> {
        match self.codes.device().gpu() {
            Some(gpu) => gpu::run(gpu, self, distances.view_mut(), ids.view_mut())?,
            None => cpu::run(self, distances.view_mut(), ids.view_mut()),
        }
        Ok(())
    }
}
