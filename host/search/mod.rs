//! Nearest codes by Hamming distance: the argument checks.

mod cpu;
mod gpu;
mod plan;

use crate::cpu::capacity;
use crate::{DType, Error, Result, Tensor, View, hamming};

const OP: &str = "hamming_search";
const MAX_K: usize = 1 << 16;

/// The result of [`hamming_search`]: a row of `k` for each query, nearest first.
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
    let (codes, queries) = (codes.as_ref(), queries.as_ref());
    let [n, m] = hamming::count_rows(OP, codes, queries)?;
    if !(1..=MAX_K).contains(&k) {
        return Err(Error::invalid(OP, format!("k must be from 1 to {MAX_K}, not {k}")));
    }
    let device = codes.device();
    let mut distances = Tensor::unfilled(OP, device, DType::I32, &[m, k])?;
    let mut ids = Tensor::unfilled(OP, device, DType::I64, &[m, k])?;
    capacity::check_together(&distances, &ids)?;
    if m == 0 || n == 0 {
        distances.view_mut().copy_from(View::from_slice(&[i32::MAX], &[])?)?;
        ids.view_mut().copy_from(View::from_slice(&[-1i64], &[])?)?;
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
