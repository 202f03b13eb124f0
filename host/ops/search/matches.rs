//! All the codes within a bound. The queries go in batches, whose matches are sorted as words.

use super::batch::{BATCH_BITS, Batch};
use super::{Request, SearchOptions, cpu, gpu, with_request};
use crate::common::sort::{MOST_KEYS, sort};
use crate::cpu::pieces;
use crate::{DType, Error, Result, Tensor};
use twinops_kernels::ops::search::Keys;
use twinops_kernels::ops::search::measure::{Bits, Measure};
use twinops_kernels::ops::search::sink::Packing;

/// The result of [`hamming_range_search`], laid out as in faiss. Query `i` has the matches from `limits[i]`
/// up to `limits[i + 1]`, in order of distance and then of id.
#[derive(Debug)]
#[non_exhaustive]
pub struct Matches {
    /// They are `i64`, and one more than the queries.
    pub limits: Tensor,
    /// They are `i32`.
    pub distances: Tensor,
    /// They are `i64`.
    pub ids: Tensor,
}

/// Every code that differs from a query in `max_distance` bits or fewer. The codes and queries are as for
/// [`hamming_search`](crate::hamming_search). It waits for the device.
///
/// ```
/// use twinops::{SearchOptions, View, hamming_range_search};
///
/// let (hashes, queries) = (View::from_slice(&[3u64, 1, 12], &[3])?, View::from_slice(&[1u64, 8], &[2])?);
/// let near = hamming_range_search(&hashes, &queries, 1, SearchOptions::new())?;
/// assert_eq!((near.limits.to_vec::<i64>()?, near.ids.to_vec::<i64>()?), (vec![0, 2, 3], vec![1, 0, 2]));
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::TooManyMatches`], and as for `hamming_search`.
pub fn hamming_range_search(
    codes: impl AsRef<Tensor>,
    queries: impl AsRef<Tensor>,
    max_distance: usize,
    options: SearchOptions<'_>,
) -> Result<Matches> {
    let inputs = (codes.as_ref(), Some(queries.as_ref()));
    let [limits, distances, ids] =
        with_request("hamming_range_search", Measure::Hamming, inputs, options, |request, _| {
            within(&request, max_distance.min(request.bits()) as u32, options.max_matches)
        })?;
    Ok(Matches { limits, distances, ids })
}

/// The result of [`tanimoto_range_search`], laid out as [`Matches`] are, with the most similar first.
#[derive(Debug)]
#[non_exhaustive]
pub struct SimilarMatches {
    /// They are `i64`, and one more than the queries.
    pub limits: Tensor,
    /// They are `f64`.
    pub similarities: Tensor,
    /// They are `i64`.
    pub ids: Tensor,
}

/// Every code whose [similarity](crate::tanimoto_search) to a query, as an `f64`, is `min_similarity` or
/// more. It waits for the device.
///
/// # Errors
/// [`Error::TooManyMatches`], [`Error::InvalidArgument`] unless the bound is from 0 to 1, and as for
/// `tanimoto_search`.
pub fn tanimoto_range_search(
    codes: impl AsRef<Tensor>,
    queries: impl AsRef<Tensor>,
    min_similarity: f64,
    options: SearchOptions<'_>,
) -> Result<SimilarMatches> {
    const OP: &str = "tanimoto_range_search";
    if !(0.0..=1.0).contains(&min_similarity) {
        return Err(Error::invalid(
            OP,
            format!("the least similarity must be from 0 to 1, not {min_similarity}"),
        ));
    }
    let inputs = (codes.as_ref(), Some(queries.as_ref()));
    let [limits, similarities, ids] =
        with_request(OP, Measure::Tanimoto, inputs, options, |request, _| {
            within(&request, farthest(min_similarity, request.bits() as u32), options.max_matches)
        })?;
    Ok(SimilarMatches { limits, similarities, ids })
}

/// The distance of the least fraction that reaches a similarity.
fn farthest(similarity: f64, bits: u32) -> u32 {
    let of_union = |union: u32| {
        let pair = |shared: u32| Bits { differing: union - shared, set: union + shared };
        let near = (similarity * f64::from(union)) as u32;
        (near.saturating_sub(1)..=union).map(pair).find(|pair| pair.similarity() >= similarity)
    };
    (1..=bits).filter_map(of_union).map(|pair| Measure::Tanimoto.distance(pair)).fold(0, u32::max)
}

/// The result of [`hamming_duplicates`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Duplicates {
    /// `i64` ids, `[count, 2]`, with the lower of each pair first. The pairs are in rising order.
    pub pairs: Tensor,
    /// They are `i32`.
    pub distances: Tensor,
}

/// Every pair of codes, `[n, length]` or `[n]`, that differ in `max_distance` bits or fewer. Each pair is
/// compared once. A mask applies to both of a pair. It waits for the device.
///
/// ```
/// use twinops::{SearchOptions, View, hamming_duplicates};
///
/// let hashes = View::from_slice(&[3u64, 12, 1, 3], &[4])?;
/// let near = hamming_duplicates(&hashes, 1, SearchOptions::new())?;
/// assert_eq!(near.pairs.to_vec::<i64>()?, [0, 2, 0, 3, 2, 3]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// As for [`hamming_range_search`].
pub fn hamming_duplicates(
    codes: impl AsRef<Tensor>,
    max_distance: usize,
    options: SearchOptions<'_>,
) -> Result<Duplicates> {
    let [_, distances, pairs] = with_request(
        "hamming_duplicates",
        Measure::Hamming,
        (codes.as_ref(), None),
        options,
        |request, _| within(&request, max_distance.min(request.bits()) as u32, options.max_matches),
    )?;
    Ok(Duplicates { pairs, distances })
}

fn within(request: &Request<'_>, farthest: u32, most: usize) -> Result<[Tensor; 3]> {
    let (&Request { op, is_triangular, .. }, [n, m]) = (request, request.rows());
    let device = request.codes.device();
    device
        .gpu()
        .map_or(Ok(()), |gpu| gpu.check_not_capturing("a result whose size depends on the data"))?;
    let limits = Tensor::zeroed(op, device, DType::I64, &[if is_triangular { 0 } else { m + 1 }])?;
    let packing = Packing {
        keys: Keys::for_rows(n),
        distance_bits: u32::BITS - farthest.leading_zeros(),
        is_by_row: is_triangular,
    };
    let (mut batches, mut found) = (Vec::new(), 0);
    for queries in
        pieces(0..if n == 0 { 0 } else { m }, 1 << BATCH_BITS.min(u64::BITS - packing.key_bits()))
    {
        let room = (most - found).min(MOST_KEYS);
        let words = request.for_queries(queries.clone(), |part| match device.gpu() {
            Some(gpu) => gpu::matches(gpu, part, packing, farthest, room),
            None => cpu::matches(part, packing, farthest, room),
        })?;
        let mut words = words.ok_or(Error::TooManyMatches { op, limit: found + room })?;
        found += words.len();
        let bits = packing.key_bits() + queries.len().next_power_of_two().ilog2();
        sort(op, words.view_mut(), 0..bits)?;
        batches.push((queries, words));
    }
    let ids =
        Tensor::unfilled(op, device, DType::I64, &[found, 2][..1 + usize::from(is_triangular)])?;
    let (results, mut earlier) =
        ([limits, Tensor::unfilled(op, device, request.value_type(), &[found])?, ids], 0);
    for (queries, words) in &batches {
        let batch =
            Batch { packing, words, first_query: queries.start, earlier, results: &results };
        request.for_queries(queries.clone(), |part| match device.gpu() {
            Some(gpu) => Ok(gpu::unpack(gpu, part, &batch)?),
            None => {
                cpu::unpack(part, &batch);
                Ok(())
            }
        })?;
        earlier += words.len();
    }
    Ok(results)
}
