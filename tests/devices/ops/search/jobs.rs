//! Masks, radii, Tanimoto, duplicates and merges, against a comparison of every pair.

use crate::support::{assert_refused, assert_works, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use fastrand::Rng;
use libtest_mimic::Trial;
use twinops::{
    DType, Device, Result, SearchOptions, Tensor, duplicate_groups, hamming_duplicates,
    hamming_range_search, hamming_search_with, tanimoto_range_search, tanimoto_search,
};

pub fn trials() -> Vec<Trial> {
    let tests =
        named![searches, duplicates, shards_merge, the_limit_on_matches_is_exact, bad_arguments];
    let mut trials = on_each(Target::ALL, "search_jobs", tests);
    let large = named![a_million_equal_codes, several_batches_of_a_long_chain];
    trials.extend(on_each(&[Target::Cpu, Target::Gpu], "search_jobs", large));
    trials
}

/// Sparse codes around a few centres, of which some are equal and some empty.
struct Clustered(Vec<Vec<u8>>);

impl Clustered {
    fn new(rows: usize, bytes: usize) -> Self {
        let mut rng = Rng::with_seed(bytes as u64);
        let mut centres: Vec<Vec<u8>> =
            (0..9).map(|_| (0..bytes).map(|_| rng.u8(..) & rng.u8(..)).collect()).collect();
        centres.push(vec![0; bytes]);
        let near = |_| {
            let mut code = centres[rng.usize(..centres.len())].clone();
            (0..rng.usize(..6)).for_each(|_| code[rng.usize(..bytes)] ^= 1 << rng.u32(..8));
            code
        };
        Self((0..rows).map(near).collect())
    }

    fn on(&self, device: &Device) -> Result<Tensor> {
        tensor(device, &self.0.concat(), &[self.0.len(), self.0[0].len()])
    }

    fn count(&self, a: usize, b: usize, combine: fn(u8, u8) -> u8) -> u32 {
        self.0[a].iter().zip(&self.0[b]).map(|(&x, &y)| combine(x, y).count_ones()).sum()
    }

    fn distance(&self, a: usize, b: usize) -> i32 {
        self.count(a, b, |x, y| x ^ y) as i32
    }

    fn similarity(&self, a: usize, b: usize) -> f64 {
        f64::from(self.count(a, b, |x, y| x & y)) / f64::from(self.count(a, b, |x, y| x | y).max(1))
    }
}

/// Each query's allowed codes with their values, in a stable order.
fn ranked<T: Copy>(
    queries: usize,
    mask: &[bool],
    value: impl Fn(usize, usize) -> T,
    key: fn(T) -> f64,
) -> Vec<Vec<(T, i64)>> {
    let of_query = |query| {
        let mut all: Vec<_> = (0..mask.len())
            .filter(|&id| mask[id])
            .map(|id| (value(query, id), id as i64))
            .collect();
        all.sort_by(|a, b| key(a.0).total_cmp(&key(b.0)));
        all
    };
    (0..queries).map(of_query).collect()
}

fn entries<T: twinops::Element>(values: &Tensor, ids: &Tensor) -> Result<Vec<(T, i64)>> {
    Ok(values.to_vec()?.into_iter().zip(ids.to_vec()?).collect())
}

fn first_k<T: Copy>(ranked: &[Vec<(T, i64)>], k: usize, worst: T) -> Vec<(T, i64)> {
    ranked
        .iter()
        .flat_map(|row| row.iter().copied().chain(std::iter::repeat((worst, -1))).take(k))
        .collect()
}

fn passing<T: Copy>(
    ranked: &[Vec<(T, i64)>],
    passes: impl Fn(T) -> bool,
) -> (Vec<i64>, Vec<(T, i64)>) {
    let (mut limits, mut found) = (vec![0], Vec::new());
    for row in ranked {
        found.extend(row.iter().filter(|entry| passes(entry.0)));
        limits.push(found.len() as i64);
    }
    (limits, found)
}

fn searches(device: &Device) -> Verdict {
    const QUERIES: usize = 11;
    for (bytes, one_in) in
        [(3, 1), (8, 700), (32, 1), (32, 3), (64, 1), (128, 40), (256, 1), (300, 2)]
    {
        let codes = Clustered::new(1500, bytes);
        let mask: Vec<_> = (0..1500).map(|id| id % one_in == 0).collect();
        let (all, allowed) = (codes.on(device)?, vector(device, &mask)?);
        let queries = all.slice(0, ..QUERIES, 1)?;
        let options =
            if one_in == 1 { SearchOptions::new() } else { SearchOptions::new().allowed(&allowed) };
        let by_distance = ranked(QUERIES, &mask, |a, b| codes.distance(a, b), f64::from);
        let by_similarity =
            ranked(QUERIES, &mask, |a, b| codes.similarity(a, b), |similarity| -similarity);
        for k in [2, 25] {
            let found = hamming_search_with(&all, &queries, k, options)?;
            assert!(
                entries(&found.distances, &found.ids)? == first_k(&by_distance, k, i32::MAX),
                "{bytes} bytes"
            );
            let found = tanimoto_search(&all, &queries, k, options)?;
            assert!(
                entries(&found.similarities, &found.ids)?
                    == first_k(&by_similarity, k, f64::NEG_INFINITY),
                "{bytes} bytes"
            );
        }
        let found = hamming_range_search(&all, &queries, 4, options)?;
        assert!(
            (found.limits.to_vec()?, entries(&found.distances, &found.ids)?)
                == passing(&by_distance, |it| it <= 4)
        );
        // The bound is itself a similarity that occurs.
        let least = by_similarity[1][by_similarity[1].len() / 20].0;
        let found = tanimoto_range_search(&all, &queries, least, options)?;
        assert!(
            (found.limits.to_vec()?, entries(&found.similarities, &found.ids)?)
                == passing(&by_similarity, |it| it >= least)
        );
    }
    Ok(())
}

fn duplicates(device: &Device) -> Verdict {
    const ROWS: usize = 400;
    for (bytes, radius) in [(2, 0), (8, 2), (32, 3), (130, 4)] {
        let codes = Clustered::new(ROWS, bytes);
        let pairs = (0..ROWS).flat_map(|a| (a + 1..ROWS).map(move |b| [a, b]));
        let pairs: Vec<_> = pairs.filter(|&[a, b]| codes.distance(a, b) <= radius).collect();
        let found = hamming_duplicates(codes.on(device)?, radius as usize, SearchOptions::new())?;
        assert!(
            found
                .pairs
                .to_vec::<i64>()?
                .into_iter()
                .eq(pairs.concat().into_iter().map(|id| id as i64))
        );
        assert!(
            found
                .distances
                .to_vec::<i32>()?
                .into_iter()
                .eq(pairs.iter().map(|&[a, b]| codes.distance(a, b)))
        );
        let mut groups = Vec::from_iter(0..ROWS as i64);
        for &[a, b] in &pairs {
            let (low, high) = (groups[a].min(groups[b]), groups[a].max(groups[b]));
            groups.iter_mut().filter(|group| **group == high).for_each(|group| *group = low);
        }
        assert_eq!(duplicate_groups(codes.on(device)?, radius as usize)?.to_vec::<i64>()?, groups);
    }
    Ok(())
}

fn shards_merge(device: &Device) -> Verdict {
    let codes = Clustered::new(300, 16).on(device)?;
    let queries = codes.slice(0, ..5, 1)?;
    macro_rules! check {
        ($search:ident, $bound:expr, $values:ident) => {
            let [whole, head, tail] = [0..300, 0..7, 7..300].map(|rows| {
                $search(
                    codes.slice(0, rows.clone(), 1)?,
                    &queries,
                    $bound,
                    SearchOptions::new().first_id(rows.start as u64),
                )
            });
            let (whole, merged) = (whole?, tail?.merge(&head?)?);
            assert_eq!(
                (merged.$values.to_bytes()?, merged.ids.to_bytes()?),
                (whole.$values.to_bytes()?, whole.ids.to_bytes()?)
            );
        };
    }
    check!(hamming_search_with, 40, distances);
    check!(tanimoto_search, 40, similarities);
    check!(hamming_range_search, 5, distances);
    check!(tanimoto_range_search, 0.8, similarities);
    Ok(())
}

fn the_limit_on_matches_is_exact(device: &Device) -> Verdict {
    let codes = Tensor::zeros(device, DType::U64, &[100])?;
    let within = |limit| hamming_duplicates(&codes, 0, SearchOptions::new().max_matches(limit));
    assert_eq!(within(4950)?.pairs.shape(), [4950, 2]);
    assert_refused(
        within(4949),
        "too_many_matches",
        "hamming_duplicates: there are at least 4950 matches",
    );
    assert_works(device)
}

fn bad_arguments(device: &Device) -> Verdict {
    let (codes, options) = (vector(device, &[1u8, 2])?, SearchOptions::new());
    let search = |options| hamming_range_search(&codes, &codes, 1, options);
    let (short, long) = (vector(device, &[true])?, Tensor::zeros(device, DType::U8, &[1, 4097])?);
    assert_refused(search(options.allowed(&codes)), "invalid_argument", "must be bool, not u8");
    assert_refused(search(options.allowed(&short)), "shape_mismatch", "[1] and [2]");
    assert_refused(search(options.first_id(i64::MAX as u64)), "invalid_argument", "do not fit");
    assert_refused(
        tanimoto_range_search(&codes, &codes, f64::NAN, options),
        "invalid_argument",
        "0 to 1, not NaN",
    );
    assert_refused(tanimoto_search(&long, &long, 1, options), "invalid_argument", "32776 bits");
    Ok(())
}

fn a_million_equal_codes(device: &Device) -> Verdict {
    let mut hashes = vec![u64::MAX; 1_000_000];
    (hashes[0], hashes[999_999]) = (0, 1);
    let codes = vector(device, &hashes)?;
    let groups = duplicate_groups(&codes, 3)?.to_vec::<i64>()?;
    assert!(groups.iter().zip(&hashes).all(|(&group, &hash)| group == i64::from(hash == u64::MAX)));
    let refusal = hamming_duplicates(&codes, 3, SearchOptions::new().max_matches(1_000_000));
    assert_refused(refusal, "too_many_matches", "at least 1000001");
    Ok(())
}

/// Gray codes, each bit of which is tripled. Each links to the next, and to one for each other bit.
fn several_batches_of_a_long_chain(device: &Device) -> Verdict {
    const ROWS: u64 = 66_001;
    let gray = |row: u64| row ^ row >> 1;
    let hashes: Vec<_> = (0..ROWS).map(|row| gray(row) * (1 | 1 << 20 | 1 << 40)).collect();
    let codes = vector(device, &hashes)?;
    assert_eq!(duplicate_groups(&codes, 3)?.to_vec::<i64>()?, [0; ROWS as usize]);
    // Flipping bit `b` of a Gray code flips the row's bits up to `b`.
    let partners = |a: u64| {
        (1..=17).map(move |bits| a ^ ((1 << bits) - 1)).filter(move |&b| a < b && b < ROWS)
    };
    let mut pairs: Vec<_> =
        (0..ROWS).flat_map(|a| partners(a).map(move |b| [a as i64, b as i64])).collect();
    pairs.sort_unstable();
    assert!(
        hamming_duplicates(&codes, 3, SearchOptions::new())?.pairs.to_vec::<i64>()?
            == pairs.concat()
    );
    Ok(())
}
