//! Searches of binary codes: their options and argument checks.

mod batch;
mod cpu;
mod gpu;
mod groups;
mod matches;
mod merge;
mod nearest;
mod plan;

pub use groups::duplicate_groups;
pub use matches::{
    Duplicates, Matches, SimilarMatches, hamming_duplicates, hamming_range_search,
    tanimoto_range_search,
};
pub use nearest::{
    Neighbors, SimilarNeighbors, hamming_search, hamming_search_with, tanimoto_search,
};

use crate::common::codes::count_rows;
use crate::{DType, Error, Result, Tensor, View};
use std::ops::Range;
use twinops_kernels::ops::search::measure::{MOST_TANIMOTO_BITS, Measure};

/// Their ids and distances must fit one word.
const MOST_TANIMOTO_CODES: usize = 1 << 33;

/// What any search of codes may be given.
#[derive(Clone, Copy, Debug)]
pub struct SearchOptions<'a> {
    allowed: Option<&'a Tensor>,
    first_id: u64,
    max_matches: usize,
}

impl Default for SearchOptions<'_> {
    fn default() -> Self {
        Self { allowed: None, first_id: 0, max_matches: 100_000_000 }
    }
}

impl<'a> SearchOptions<'a> {
    /// Every code is allowed, ids start from 0, and there may be 100 million matches.
    pub fn new() -> Self {
        Self::default()
    }

    /// Searches only the codes at which this `bool` tensor, `[n]`, is true.
    #[must_use]
    pub fn allowed(self, mask: &'a Tensor) -> Self {
        Self { allowed: Some(mask), ..self }
    }

    /// The id of the first code, for when the codes are a part of a larger set.
    #[must_use]
    pub fn first_id(self, first_id: u64) -> Self {
        Self { first_id, ..self }
    }

    /// With more matches than this in all, a search within a bound is [`Error::TooManyMatches`].
    #[must_use]
    pub fn max_matches(self, max_matches: usize) -> Self {
        Self { max_matches, ..self }
    }
}

/// A call whose arguments have been checked. The codes and queries are matrices, with at least a byte a row.
#[derive(Clone, Copy)]
struct Request<'a> {
    op: &'static str,
    measure: Measure,
    codes: &'a Tensor,
    queries: &'a Tensor,
    allowed: Option<&'a Tensor>,
    first_id: i64,
    /// Whether the queries are the first codes, and each is to meet only the later ones.
    is_triangular: bool,
}

/// Checks the arguments, and has `search` run them. It is told whether the query is a single one. Without
/// queries, the codes are their own.
fn with_request<T>(
    op: &'static str,
    measure: Measure,
    (codes, queries): (&Tensor, Option<&Tensor>),
    SearchOptions { allowed, first_id, .. }: SearchOptions<'_>,
    search: impl FnOnce(Request<'_>, bool) -> Result<T>,
) -> Result<T> {
    let is_triangular = queries.is_none();
    let (matrices, is_single) = as_matrices(op, codes, queries.unwrap_or(codes))?;
    let [codes, queries] = matrices.each_ref().map(|matrix| &**matrix);
    let ([n, m], refuse) =
        (count_rows(op, codes, queries)?, |reason| Err(Error::invalid(op, reason)));
    if let Some(mask) = allowed {
        codes.device().check_same(op, mask.device())?;
        if mask.dtype() != DType::Bool {
            return refuse(format!("the mask of allowed codes must be bool, not {}", mask.dtype()));
        }
        if mask.shape() != [n] {
            return Err(Error::shapes(
                op,
                "the mask must have one element for each code",
                mask.shape(),
                &[n],
            ));
        }
    }
    let Some(first_id) =
        i64::try_from(first_id).ok().filter(|first| first.checked_add(n as i64).is_some())
    else {
        return refuse(format!("ids from {first_id} on do not fit an i64"));
    };
    let request = Request { op, measure, codes, queries, allowed, first_id, is_triangular };
    if measure == Measure::Tanimoto
        && (request.bits() > MOST_TANIMOTO_BITS || n > MOST_TANIMOTO_CODES)
    {
        return refuse(format!(
            "{n} codes of {} bits are past the limit of 2^33 codes of {MOST_TANIMOTO_BITS} bits",
            request.bits()
        ));
    }
    if request.bits() > 0 {
        return search(request, is_single);
    }
    // Codes of no bytes all tie, as a zero byte would.
    let zero = Tensor::zeros(codes.device(), DType::U8, &[])?;
    search(
        Request {
            codes: &*zero.broadcast_to(&[n, 1])?,
            queries: &*zero.broadcast_to(&[m, 1])?,
            ..request
        },
        is_single,
    )
}

/// The codes and queries with a row for each, and whether the queries had no axis to count them.
fn as_matrices<'a>(
    op: &'static str,
    codes: &'a Tensor,
    queries: &'a Tensor,
) -> Result<([View<'a>; 2], bool)> {
    let (code_rows, query_rows) = match (codes.shape(), queries.shape()) {
        (&[n], &[] | &[_] | &[_, 1]) => ([n, 1], [queries.len(), 1]),
        (&[n, len], &[query_len]) if len == query_len => ([n, len], [1, len]),
        (&[_, _], &[_, _]) => return Ok(([codes.view(), queries.view()], false)),
        (codes, queries) => {
            let rule = "codes [n, length] need queries [m, length] or [length], and codes [n] \
                        need [m] or one number";
            return Err(Error::shapes(op, rule, codes, queries));
        }
    };
    let is_single = queries.shape().len() < codes.shape().len();
    Ok(([codes.reshape(&code_rows)?, queries.reshape(&query_rows)?], is_single))
}

impl Request<'_> {
    fn bits(&self) -> usize {
        8 * self.codes.shape()[1] * self.codes.dtype().size()
    }

    /// The numbers of codes and of queries.
    fn rows(&self) -> [usize; 2] {
        [self.codes, self.queries].map(|matrix| matrix.shape()[0])
    }

    /// Of the distances or similarities.
    fn value_type(&self) -> DType {
        if self.measure == Measure::Hamming { DType::I32 } else { DType::F64 }
    }

    /// Lends the request for some of the queries. A triangular one loses the codes before them.
    fn for_queries<T>(
        &self,
        queries: Range<usize>,
        work: impl FnOnce(&Request<'_>) -> Result<T>,
    ) -> Result<T> {
        let skipped = if self.is_triangular { queries.start } else { 0 };
        let allowed = self.allowed.map(|mask| mask.slice(0, skipped.., 1)).transpose()?;
        work(&Request {
            codes: &*self.codes.slice(0, skipped.., 1)?,
            queries: &*self.queries.slice(0, queries, 1)?,
            allowed: allowed.as_deref(),
            first_id: self.first_id + skipped as i64,
            ..*self
        })
    }
}
