//! Random cases, with the twin's answer as the expectation. On the CPU that compares the twin's
//! strided and `_into` paths with its contiguous ones.

use crate::support::all_pass;
use crate::target::Target;
use libtest_mimic::Trial;
use std::ops::Range;
use twinops_verify::RandomCases;

pub fn trials() -> Vec<Trial> {
    // The device, its seeds, the cases for each, and their most elements.
    let table = [
        (Target::Tiny, 1..5, 1000, 1 << 13),
        (Target::Turing, 5..7, 1000, 1 << 14),
        (Target::H100, 7..9, 1000, 1 << 14),
        (Target::Narrow, 9..11, 400, 1 << 18),
        (Target::Cramped, 11..12, 800, 1 << 16),
        (Target::Cpu, 12..13, 2000, 1 << 19),
        (Target::Gpu, 13..15, 2500, 1 << 22),
    ];
    let trials_of = |(target, seeds, count, most_elements): (Target, Range<u64>, u64, _)| {
        seeds.map(move |seed| {
            let cases = RandomCases { seed, most_elements };
            target.trial(&format!("differential::seed_{seed}"), seed, move |device| {
                all_pass(|on_failure| cases.compare(0..count, device, on_failure))
            })
        })
    };
    table.into_iter().flat_map(trials_of).collect()
}
