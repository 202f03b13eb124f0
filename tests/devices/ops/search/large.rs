//! More codes and results than 32 bits can number.

use crate::large::{LargeTest, Scale, differences, filled};
use crate::support::{tensor, vector};
use crate::target::{Verdict, named};
use twinops::{
    Device, SearchOptions, Tensor, hamming_range_search, hamming_search, tanimoto_search,
};

pub const TESTS: &[LargeTest] = named![search_codes, search_results];

/// Codes of one byte are compared by `popc`, and longer ones on the tensor cores.
fn search_codes(device: &Device, scale: &Scale) -> Verdict {
    let check = |codes: Tensor| {
        let query = Tensor::zeros(device, codes.dtype(), &[1, 1])?;
        let nearest = hamming_search(codes.reshape(&[scale.len(), 1])?, &query, 5)?;
        let ids = [&scale.marks().map(|row| row as i64)[..], &[0, 1]].concat();
        assert_eq!(nearest.ids.to_vec::<i64>()?, ids);
        assert_eq!(nearest.distances.to_vec::<i32>()?, [1, 1, 1, 3, 3]);
        let (codes, options) = (codes.reshape(&[scale.len(), 1])?, SearchOptions::new());
        assert_eq!(
            hamming_range_search(&codes, &query, 1, options)?.ids.to_vec::<i64>()?,
            ids[..3]
        );
        let marked = codes.slice(0, scale.limit()..=scale.limit(), 1)?;
        assert_eq!(tanimoto_search(&codes, &marked, 5, options)?.ids.to_vec::<i64>()?, ids);
        Verdict::Ok(())
    };
    check(scale.marked(device, 7u8, 1)?)?;
    check(scale.marked(device, 7u64, 1)?)
}

fn search_results(device: &Device, scale: &Scale) -> Verdict {
    let (k, queries) = (scale.side, filled(device, 1u8, &[scale.side + 1, 1])?);
    let nearest = hamming_search(tensor(device, &[2u8, 0], &[2, 1])?, &queries, k)?;
    let ids = [vec![1, 0], vec![-1i64; k - 2]].concat();
    let distances = [vec![1, 2], vec![i32::MAX; k - 2]].concat();
    assert_eq!(differences(&nearest.ids, &vector(device, &ids)?)?, 0);
    assert_eq!(differences(&nearest.distances, &vector(device, &distances)?)?, 0);
    Ok(())
}
