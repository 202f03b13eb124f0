//! Rescoring on the CPU, in the kernel's order of addition.

use super::{Request, Rescored};
use crate::Result;
use crate::copy::reader::Reader;
use crate::cpu::{CACHE_LINE, map_ranges, slice_mut, streaming, vectorised};
use twinops_kernels::ops::rescore::{Formula, PARTIAL_SUMS};

/// The elements that make it worth waking a thread.
const GRAIN: usize = 1 << 17;
/// How many ids ahead to ask for a vector.
const AHEAD: usize = 2;

pub(super) fn run(
    request @ &Request { formula, vectors, queries, ids, k, .. }: &Request<'_>,
    best: &mut Rescored,
) -> Result<()> {
    let (&[n, d], &[m, listed]) = (vectors.shape(), ids.shape()) else {
        unreachable!("they are matrices")
    };
    let (scores_at, ids_at) = (best.scores.address, best.ids.address);
    let of_queries = |part: std::ops::Range<usize>| {
        let [mut table, mut queries, mut ids] =
            [vectors, queries, ids].map(Reader::in_row_major_order);
        let mut entries = Vec::new();
        for query in part {
            let own: &[f32] = if d == 0 { &[] } else { queries.values(query * d..(query + 1) * d) };
            let ids: &[i64] =
                if listed == 0 { &[] } else { ids.values(query * listed..(query + 1) * listed) };
            if ids.iter().any(|id| !(-1..n as i64).contains(id)) {
                return false;
            }
            entries.clear();
            entries.extend(ids.iter().enumerate().map(|(at, &id)| {
                let coming =
                    ids.get(at + AHEAD).map_or(0, |&id| id as isize * vectors.byte_stride(0));
                streaming::prefetch(
                    vectors.address.wrapping_add_signed(coming),
                    (d * vectors.dtype().size()).min(32 * CACHE_LINE),
                );
                let Ok(row) = usize::try_from(id) else { return (formula.worst(), id) };
                (
                    score(
                        formula,
                        own,
                        if d == 0 { &[] } else { table.values(row * d..(row + 1) * d) },
                    ),
                    id,
                )
            }));
            entries.sort_unstable_by_key(|&(score, id)| formula.rank(score, id));
            entries.resize(k, (formula.worst(), -1));
            // SAFETY: the results are contiguous and borrowed exclusively, and each row is one thread's.
            let places = unsafe {
                slice_mut(scores_at + 4 * query * k, k)
                    .iter_mut()
                    .zip(slice_mut(ids_at + 8 * query * k, k))
            };
            places.zip(&entries).for_each(|((score, id), &entry)| (*score, *id) = entry);
        }
        true
    };
    match map_ranges(m, GRAIN / (listed * d).max(k), of_queries, |a, b| a && b) {
        true => Ok(()),
        // SAFETY: the ids are on the CPU, and borrowed.
        false => Err(unsafe { request.in_bounds().explain_on_cpu() }),
    }
}

fn score(formula: Formula, xs: &[f32], ys: &[f32]) -> f32 {
    #[inline(always)]
    fn by<const SUMS: usize>(formula: Formula, xs: &[f32], ys: &[f32]) -> f32 {
        let ((x_rows, x_rest), (y_rows, y_rest)) =
            (xs.as_chunks::<PARTIAL_SUMS>(), ys.as_chunks::<PARTIAL_SUMS>());
        let mut totals = [0.0; 3];
        for (which, total) in totals.iter_mut().enumerate().take(SUMS) {
            let mut sums = [0.0; PARTIAL_SUMS];
            let mut add = |xs: &[f32], ys: &[f32]| {
                sums.iter_mut()
                    .zip(xs.iter().zip(ys))
                    .for_each(|(sum, (&x, &y))| *sum += formula.terms(x, y)[which]);
            };
            x_rows.iter().zip(y_rows).for_each(|(xs, ys)| add(xs, ys));
            add(x_rest, y_rest);
            [16, 8, 4, 2, 1]
                .into_iter()
                .for_each(|gap| (0..gap).for_each(|i| sums[i] += sums[i + gap]));
            *total = sums[0];
        }
        formula.score(totals)
    }
    vectorised(
        #[inline(always)]
        || match formula {
            Formula::Dot => by::<1>(Formula::Dot, xs, ys),
            Formula::Cosine => by::<3>(Formula::Cosine, xs, ys),
            Formula::L2 => by::<1>(Formula::L2, xs, ys),
        },
    )
}
