//! `hamming_search` against faiss's answers, a sort of every distance, and its twin.

#[path = "../../../../examples/search.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod example;
mod jobs;
mod large;
mod problem;
mod refusals;
mod sanitizer;
mod shortlists;

use crate::every_op::Form;
use crate::large::opt_in;
use crate::layouts::Layout;
use crate::suite::Suite;
use crate::support::{is_shareable, numbers, tensor};
use crate::target::{Target, Verdict, named, on_each};
use fastrand::Rng;
use libtest_mimic::Trial;
use problem::{Data, Problem};
use std::ops::Range;
use twinops::{
    BinaryOp, DType, Device, Neighbors, Result, SearchOptions, Tensor, broadcast, duplicate_groups,
    hamming_duplicates, hamming_range_search, hamming_search, pack_bits, tanimoto_range_search,
    tanimoto_search,
};

inventory::submit!(SUITE);

const SUITE: Suite = Suite {
    name: "search",
    trials,
    forms: FORMS,
    jobs: &[
        ("search", search_of_a_mask),
        ("tanimoto_range_search", |x, y| {
            let [x, y] = [x, y].map(|codes| codes.slice(1, ..6, 1));
            Ok(tanimoto_range_search(x?, y?, 0.4, SearchOptions::new())?.ids)
        }),
        ("hamming_duplicates", |x, _| {
            Ok(hamming_duplicates(x, x.shape()[1], SearchOptions::new())?.pairs)
        }),
    ],
    absurd: refusals::ABSURD,
    large: large::TESTS,
    sanitizer: sanitizer::PARTS,
    ..Suite::EMPTY
};

const _: () = is_shareable::<Neighbors>();

const FORMS: &[Form] = &[
    Form { name: "hamming_search", call: |x, y| Ok(hamming_search(x, y, 4)?.ids), into: None },
    Form {
        name: "tanimoto_search",
        call: |x, y| {
            let [x, y] = [x, y].map(|codes| codes.slice(1, ..codes.shape()[1].min(99), 1));
            Ok(tanimoto_search(x?, y?, 4, SearchOptions::new())?.similarities)
        },
        into: None,
    },
    Form {
        name: "hamming_range_search",
        call: |x, y| Ok(hamming_range_search(x, y, 2 * x.shape()[1], SearchOptions::new())?.ids),
        into: None,
    },
    Form {
        name: "duplicate_groups",
        call: |x, _| duplicate_groups(x, 2 * x.shape()[1]),
        into: None,
    },
];

fn trials() -> Vec<Trial> {
    use Target::{Cpu, Gpu, Tiny, Turing};
    let quick = named![
        the_answers_equal_faiss,
        nothing_to_search,
        repeated_rows,
        a_selection_takes_several_passes
    ];
    let thorough = named![
        codes_of_every_length,
        random_problems,
        thousands_of_codes_in_every_order,
        k_from_one_to_past_the_codes
    ];
    let large =
        named![large_random_problems, work_for_several_threads, the_example_finds_its_originals];
    let mut trials = on_each(Target::ALL, "search", quick);
    // These two cards count bits in different ways.
    trials.extend(on_each(&[Cpu, Turing, Tiny, Gpu], "search", thorough));
    trials.extend(on_each(&[Cpu, Gpu], "search", large));
    trials.push(opt_in(Gpu, "search::millions_of_codes", millions_of_codes));
    [trials, jobs::trials(), refusals::trials(), shortlists::trials()]
        .into_iter()
        .flatten()
        .collect()
}

/// Several ops, each on what the last has only queued.
fn search_of_a_mask(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let [codes, queries] = [x, y].map(|x| pack_bits(broadcast(BinaryOp::Less, x, 3)?));
    Ok(hamming_search(codes?, queries?.slice(0, ..2, 1)?, 3)?.ids)
}

fn the_answers_equal_faiss(device: &Device) -> Verdict {
    for case in include_str!("cases.txt").split("\n\n") {
        let [sizes, codes, queries, distances, ids] = case.lines().collect::<Vec<_>>()[..] else {
            return Err(format!("not a case: {case}").into());
        };
        let [len, k] = numbers(sizes)[..] else { return Err(sizes.into()) };
        let [codes, queries] = [codes, queries]
            .map(numbers::<u8>)
            .map(|bytes| tensor(device, &bytes, &[bytes.len() / len, len]));
        let found = hamming_search(codes?, queries?, k)?;
        assert_eq!(found.distances.to_vec::<i32>()?, numbers::<i32>(distances), "{sizes}");
        assert_eq!(found.ids.to_vec::<i64>()?, numbers::<i64>(ids), "{sizes}");
    }
    Ok(())
}

fn codes_of_every_length(device: &Device) -> Verdict {
    for len in (0..=66).chain([95, 96, 127, 128, 129, 255, 256, 511, 512, 513, 1031, 2051]) {
        Problem::new(37, 1, len, 4).check(device)?;
        Problem::new(37, 9, len, 4).check(device)?;
    }
    Ok(())
}

fn random_problems(device: &Device) -> Verdict {
    check_random(device, 0..48, 1 << 16, 400)
}

fn large_random_problems(device: &Device) -> Verdict {
    check_random(device, 1000..1100, 1 << 18, 1 << 16)
}

/// Problems that compare up to `work` bytes, and have up to `results` neighbours in all.
fn check_random(device: &Device, mut seeds: Range<u64>, work: usize, results: usize) -> Verdict {
    let ints: Vec<_> = DType::ALL.iter().copied().filter(|dtype| dtype.is_int()).collect();
    seeds.try_for_each(|seed| {
        let mut rng = Rng::with_seed(seed);
        let dtype = ints[seed as usize % ints.len()];
        let mut up_to = |most: usize| (most as f64 + 1.0).powf(rng.f64()) as usize;
        let (len, queries) = (up_to(600 / dtype.size()), up_to(70));
        let most_codes = (work / (queries * (len * dtype.size()).max(16))).min(5000);
        let codes = most_codes + 1 - up_to(most_codes);
        let k = up_to((2 * codes).min(results / queries));
        let data = Data::ALL[rng.usize(..Data::ALL.len())];
        let layouts = [(); 2].map(|()| Layout::ALL[rng.usize(..Layout::ALL.len())]);
        Problem { codes, queries, len, k, dtype, data, layouts, seed }.check(device)
    })
}

fn thousands_of_codes_in_every_order(device: &Device) -> Verdict {
    Data::ALL.iter().try_for_each(|&data| {
        Problem { data, ..Problem::new(6007, 1, 32, 100) }.check(device)?;
        Problem { data, ..Problem::new(3001, 21, 16, 10) }.check(device)
    })
}

fn k_from_one_to_past_the_codes(device: &Device) -> Verdict {
    for k in [1, 2, 32, 33, 550, 1024, 1099, 1100, 1101] {
        Problem::new(1100, 5, 8, k).check(device)?;
    }
    Problem::new(100, 2, 8, 65_536).check(device)
}

/// On the tiny card, each pass overwrites the keys that the last one read.
fn a_selection_takes_several_passes(device: &Device) -> Verdict {
    Problem::new(300, 2, 8, 129).check(device)
}

fn nothing_to_search(device: &Device) -> Verdict {
    let sizes = [(0, 3, 8), (3, 0, 8), (0, 0, 8), (0, 3, 0), (2, 3, 0), (5000, 3, 0)];
    sizes.into_iter().try_for_each(|(n, m, len)| Problem::new(n, m, len, 4).check(device))
}

fn repeated_rows(device: &Device) -> Verdict {
    let (code, query) = (tensor(device, &[7u8], &[1, 1])?, tensor(device, &[1u8, 0], &[1, 2])?);
    let found = hamming_search(code.broadcast_to(&[50, 2])?, query.broadcast_to(&[6, 2])?, 3)?;
    assert_eq!(found.distances.to_vec::<i32>()?, [5; 18]);
    assert_eq!(found.ids.to_vec::<i64>()?, [0, 1, 2].repeat(6));
    Ok(())
}

/// The twin splits these by codes, by queries and by both.
fn work_for_several_threads(device: &Device) -> Verdict {
    for data in [Data::Clustered, Data::AllEqual, Data::FarToNear] {
        for (codes, queries, len, k) in [(20_000, 1, 160, 50), (9000, 12, 32, 3), (70, 300, 8, 40)]
        {
            Problem { data, ..Problem::new(codes, queries, len, k) }.check(device)?;
        }
    }
    Ok(())
}

fn the_example_finds_its_originals(device: &Device) -> Verdict {
    let nearest = example::search(device)?.ids.slice(1, ..1, 1)?.to_vec::<i64>()?;
    assert_eq!(nearest, example::ORIGINALS.map(|id| id as i64));
    Ok(())
}

/// Without optimisation the twin takes minutes over these.
fn millions_of_codes(device: &Device) -> Verdict {
    let problems = [
        Problem::new(3_000_017, 2049, 32, 10),
        Problem::new(3_000_017, 1, 32, 1024),
        Problem { layouts: [Layout::Misaligned; 2], ..Problem::new(1_000_003, 300, 21, 1024) },
        Problem { data: Data::FarToNear, ..Problem::new(1_000_003, 1000, 128, 100) },
        Problem { data: Data::Clustered, ..Problem::new(2_000_003, 500, 8, 100) },
        Problem { data: Data::AllEqual, ..Problem::new(2_000_003, 500, 48, 10) },
        Problem::new(200_003, 40, 520, 65_536),
    ];
    problems.into_iter().try_for_each(|problem| problem.check_against_twin(device))
}
