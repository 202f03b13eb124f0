//! The `k` nearest codes.

use super::{Request, SearchOptions, cpu, gpu, with_request};
use crate::copy::fill;
use crate::{DType, Error, Result, Tensor};
use twinops_kernels::ops::search::measure::Measure;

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
    hamming_search_with(codes, queries, k, SearchOptions::new())
}

/// As [`hamming_search`], with options. A mask applies before the `k` nearest are chosen.
///
/// ```
/// use twinops::{SearchOptions, View, hamming_search_with};
///
/// let (hashes, query) = (View::from_slice(&[7u64, 6, 0], &[3])?, View::from_slice(&[7u64], &[])?);
/// let mask = View::from_slice(&[false, true, true], &[3])?;
/// let nearest = hamming_search_with(&hashes, &query, 1, SearchOptions::new().allowed(&mask))?;
/// assert_eq!(nearest.ids.to_vec::<i64>()?, [1]);
/// # Ok::<(), twinops::Error>(())
/// ```
pub fn hamming_search_with(
    codes: impl AsRef<Tensor>,
    queries: impl AsRef<Tensor>,
    k: usize,
    options: SearchOptions<'_>,
) -> Result<Neighbors> {
    let [distances, ids] = nearest(
        "hamming_search",
        Measure::Hamming,
        [codes.as_ref(), queries.as_ref()],
        k,
        options,
    )?;
    Ok(Neighbors { distances, ids })
}

/// The result of [`tanimoto_search`]: a row of `k` for each query, most similar first.
#[derive(Debug)]
#[non_exhaustive]
pub struct SimilarNeighbors {
    /// They are `f64`.
    pub similarities: Tensor,
    /// They are `i64`.
    pub ids: Tensor,
}

/// As [`hamming_search_with`], by Tanimoto (or Jaccard) similarity: the bits that are set in both codes,
/// over those that are set in either. Two empty codes have similarity 0. The order is that of the exact
/// fractions. A place that no code fills has the id -1 and the similarity -∞.
///
/// ```
/// use twinops::{SearchOptions, View, tanimoto_search};
///
/// let (codes, query) = (View::from_slice(&[0b0001u8, 0b1111], &[2])?, View::from_slice(&[0b0111u8], &[])?);
/// let best = tanimoto_search(&codes, &query, 2, SearchOptions::new())?;
/// assert_eq!(best.similarities.to_vec::<f64>()?, [0.75, 1.0 / 3.0]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// As for [`hamming_search`], and [`Error::InvalidArgument`] for codes of more than 32,768 bits.
#[doc(alias = "jaccard")]
pub fn tanimoto_search(
    codes: impl AsRef<Tensor>,
    queries: impl AsRef<Tensor>,
    k: usize,
    options: SearchOptions<'_>,
) -> Result<SimilarNeighbors> {
    let [similarities, ids] = nearest(
        "tanimoto_search",
        Measure::Tanimoto,
        [codes.as_ref(), queries.as_ref()],
        k,
        options,
    )?;
    Ok(SimilarNeighbors { similarities, ids })
}

fn nearest(
    op: &'static str,
    measure: Measure,
    [codes, queries]: [&Tensor; 2],
    k: usize,
    options: SearchOptions<'_>,
) -> Result<[Tensor; 2]> {
    // Of codes without bytes, which may be countless, only the first `k` can matter.
    let is_cut = codes.is_empty()
        && codes.shape().len() == 2
        && codes.shape()[0] > k
        && options.allowed.is_none();
    with_request(op, measure, (codes, Some(queries)), options, |request, is_single| {
        if !(1..=MAX_K).contains(&k) {
            return Err(Error::invalid(op, format!("k must be from 1 to {MAX_K}, not {k}")));
        }
        let cut = is_cut.then(|| request.codes.slice(0, ..k, 1)).transpose()?;
        let request = Request { codes: cut.as_deref().unwrap_or(request.codes), ..request };
        let ([n, m], device) = (request.rows(), request.codes.device());
        let shape = &[m, k][is_single.into()..];
        let mut values = Tensor::unfilled(op, device, request.value_type(), shape)?;
        let mut ids = Tensor::unfilled(op, device, DType::I64, shape)?;
        values.check_room_for_both(&ids)?;
        match device.gpu() {
            _ if m == 0 || n == 0 => {
                let worst = if measure == Measure::Hamming {
                    i32::MAX as u64
                } else {
                    f64::NEG_INFINITY.to_bits()
                };
                fill(worst, &values.view_mut())?;
                fill(-1i64 as u64, &ids.view_mut())?;
            }
            Some(gpu) => gpu::nearest(gpu, &request, k, [&mut values, &mut ids])?,
            None => cpu::nearest(&request, k, [&mut values, &mut ids]),
        }
        Ok([values, ids])
    })
}
