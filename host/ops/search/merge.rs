//! Joining the results of the same queries on different codes.

use super::{Matches, Neighbors, SimilarMatches, SimilarNeighbors};
use crate::{Element, Error, Result, Tensor};
use std::cmp::Ordering;

const OP: &str = "merge";

/// A distance or a similarity.
trait Nearness: Element {
    fn order(self, other: Self) -> Ordering;
}

impl Nearness for i32 {
    fn order(self, other: Self) -> Ordering {
        self.cmp(&other)
    }
}

impl Nearness for f64 {
    fn order(self, other: Self) -> Ordering {
        other.total_cmp(&self)
    }
}

/// A result on the CPU, with where each query's part of it starts.
struct Rows<T> {
    limits: Vec<i64>,
    entries: Vec<(T, i64)>,
}

impl<T: Nearness> Rows<T> {
    fn new(limits: Vec<i64>, [values, ids]: [&Tensor; 2]) -> Result<Self> {
        let entries: Vec<_> = values.to_vec()?.into_iter().zip(ids.to_vec()?).collect();
        match limits.first() == Some(&0)
            && limits.is_sorted()
            && limits.last() == Some(&(entries.len() as i64))
        {
            true => Ok(Self { limits, entries }),
            false => Err(Error::invalid(OP, "a result's tensors do not fit together")),
        }
    }

    /// With up to `most` for each query.
    fn merge(&self, other: &Self, most: usize) -> Result<(Vec<i64>, Vec<T>, Vec<i64>)> {
        let [ours, theirs] = [self, other].map(|rows| rows.limits.len() - 1);
        if ours != theirs {
            return Err(Error::shapes(
                OP,
                "the results must be of the same queries",
                &[ours],
                &[theirs],
            ));
        }
        let (mut limits, mut entries) = (vec![0], Vec::new());
        for query in 0..ours {
            let start = entries.len();
            for rows in [self, other] {
                entries.extend(
                    &rows.entries[rows.limits[query] as usize..rows.limits[query + 1] as usize],
                );
            }
            // Two runs, which this sort merges. An id of -1 has the worst value.
            entries[start..]
                .sort_by(|a: &(T, i64), b| a.0.order(b.0).then((a.1 as u64).cmp(&(b.1 as u64))));
            entries.truncate(start.saturating_add(most));
            limits.push(entries.len() as i64);
        }
        let (values, ids) = entries.into_iter().unzip();
        Ok((limits, values, ids))
    }
}

fn nearest<T: Nearness>(ours: [&Tensor; 2], theirs: [&Tensor; 2]) -> Result<[Tensor; 2]> {
    let shape = ours[1].shape();
    if shape != theirs[1].shape() {
        return Err(Error::shapes(
            OP,
            "the results must be of the same queries and k",
            shape,
            theirs[1].shape(),
        ));
    }
    let k = shape.last().copied().unwrap_or(1).max(1);
    let rows = |result| Rows::<T>::new((0..=ours[1].len() as i64).step_by(k).collect(), result);
    let (_, values, ids) = rows(ours)?.merge(&rows(theirs)?, k)?;
    Ok([Tensor::from_vec(values, shape)?, Tensor::from_vec(ids, shape)?])
}

fn within<T: Nearness>(ours: [&Tensor; 3], theirs: [&Tensor; 3]) -> Result<[Tensor; 3]> {
    let rows =
        |[limits, values, ids]: [&Tensor; 3]| Rows::<T>::new(limits.to_vec()?, [values, ids]);
    let (limits, values, ids) = rows(ours)?.merge(&rows(theirs)?, usize::MAX)?;
    let len = [ids.len()];
    Ok([
        Tensor::from_vec(limits, ours[0].shape())?,
        Tensor::from_vec(values, &len)?,
        Tensor::from_vec(ids, &len)?,
    ])
}

macro_rules! merges {
    ($($Result:ident: $merge:ident::<$T:ty>($($field:ident),+);)+) => {$(
        impl $Result {
            /// What one search of both results' codes would give, on the CPU. Each search must have had its
            /// [`first_id`](crate::SearchOptions::first_id). The two may be on any devices.
            ///
            /// # Errors
            /// [`Error::ShapeMismatch`] unless they are of as many queries, and of one `k` if they have any.
            pub fn merge(&self, other: &Self) -> Result<Self> {
                let [$($field),+] = $merge::<$T>([$(&self.$field),+], [$(&other.$field),+])?;
                Ok(Self { $($field),+ })
            }
        }
    )+};
}

merges! {
    Neighbors: nearest::<i32>(distances, ids);
    SimilarNeighbors: nearest::<f64>(similarities, ids);
    Matches: within::<i32>(limits, distances, ids);
    SimilarMatches: within::<f64>(limits, similarities, ids);
}
