//! The stages of a GPU search, and how each is shared out.

use std::ops::RangeInclusive;
use twinops_device::kernel::LaunchShape;
use twinops_device::reduce;
use twinops_device::warp::WARP_SIZE;
use twinops_kernels::codes::TENSOR_CARDS;
use twinops_kernels::codes::tile;
use twinops_kernels::index::Divisor;
use twinops_kernels::ops::search::direct::{self, DirectArgs, search_direct};
use twinops_kernels::ops::search::measure::Measure;
use twinops_kernels::ops::search::popc::{self, PopcArgs};
use twinops_kernels::ops::search::results::Results;
use twinops_kernels::ops::search::select::{self, search_select};
use twinops_kernels::ops::search::survey::{SurveyArgs, search_survey};
use twinops_kernels::ops::search::tensor::{self, Form, QUERY_TILE, TensorArgs};
use twinops_kernels::ops::search::{Sample, Stage};
use twinops_runtime::{Launch, Limits};

/// The shortlists of one batch of queries.
const SCRATCH_BYTES: usize = 60 << 20;
/// With this many multiprocessors for each query, launches cost more than long shortlists do.
const MULTIPROCESSORS_FOR_FEW: usize = 8;
const FOR_FEW: Stages = Stages { shortlist: 1536, growth_bits: 3..=7 };
const FOR_MANY: Stages = Stages { shortlist: 256, growth_bits: 2..=7 };
/// A survey takes from this many codes for each multiprocessor to twice that. It needs some parts for
/// each of the `k` places, and pays if it leaves out most of the codes.
const SURVEYED_CODES: usize = 512;
const PARTS_PER_PLACE: usize = 2;
const LEAST_SURVEY_STRIDE: usize = 4;
/// The room in a shortlist beyond its mean length, in standard deviations, and in units of growth
/// for the long tail of a small `k`. Fewer than one list in ten million overflows.
const LIST_SLACK: [usize; 2] = [6, 12];
/// The most keys that a block sorts at once.
const MOST_KEYS: usize = 4096;
/// Queries stop at this share of shared memory. The rest serves as L1 cache.
const SHARE_FOR_QUERIES: usize = 2;
const LONGEST_QUEUE: usize = 160;

/// The most chunks of codes that one query of a direct search reads, and that all do, for each
/// multiprocessor of the card.
const MOST_DIRECT: [usize; 2] = [64, 1 << 17];

struct Stages {
    /// The length to aim for.
    shortlist: usize,
    /// From one sample to the next. Slower growth would read the codes too often.
    growth_bits: RangeInclusive<u32>,
}

#[derive(Debug, PartialEq)]
pub struct Step {
    pub sample: Sample,
    /// The nearest codes that are selected from it.
    pub rank: usize,
    /// The keys that a block of the selection holds.
    pub room: usize,
}

#[derive(Debug, PartialEq)]
pub struct Plan {
    /// The last is of every code.
    pub steps: Vec<Step>,
    /// Whether the first is surveyed, or else searched in full.
    pub surveys: bool,
    /// The room in each query's shortlist. A search of one stage needs none.
    pub capacity: usize,
    /// The most queries at a time.
    pub batch: usize,
}

/// More than a sample has of the `k` nearest codes, except about once in a billion queries.
fn rank_beyond(k: usize, stride_bits: u32) -> usize {
    let mean = k as f64 / (1u64 << stride_bits) as f64;
    k.min((mean + 6.0 * mean.sqrt()).ceil() as usize + 6)
}

impl Plan {
    pub fn of(limits: &Limits, codes: usize, queries: usize, k: usize) -> Self {
        let are_few = queries * MULTIPROCESSORS_FOR_FEW <= limits.multiprocessors;
        let Stages { shortlist, growth_bits: allowed } = if are_few { FOR_FEW } else { FOR_MANY };
        let surveyed = SURVEYED_CODES * limits.multiprocessors;
        let surveys = are_few
            && (surveyed / limits.block(&search_survey.entry)).min(shortlist)
                >= PARTS_PER_PLACE * rank_beyond(k, (codes / surveyed).max(1).ilog2())
            && codes >= LEAST_SURVEY_STRIDE * surveyed;
        let first_len = if surveys { surveyed } else { shortlist / 2 };
        let is_enough = |&bits: &u32| codes >> bits >= first_len.max(2 * rank_beyond(k, bits));
        let first_bits = (1..).take_while(is_enough).last().unwrap_or(0);
        let keys_that_fit = 1 << (limits.shared_cells(size_of::<u64>()) - 1).ilog2();

        // From the last step back, each with the sparsest earlier sample that keeps its lists short.
        let (mut steps, mut capacity, mut stride_bits) = (Vec::new(), 0, 0);
        loop {
            let rank = rank_beyond(k, stride_bits);
            let listed = |growth: u32| rank_beyond(k, stride_bits + growth) << growth;
            // The sample of an earlier step is short, so that many queries' lists take most of its time.
            let longest =
                2 * rank + if are_few || stride_bits == 0 { shortlist } else { shortlist / 2 };
            let growth = allowed.clone().rfind(|&growth| listed(growth) <= longest);
            let growth = growth.unwrap_or(*allowed.start()).min(first_bits - stride_bits);
            let room = 2 * shortlist.max(listed(growth)).next_power_of_two();
            let sample = Sample { len: (codes >> stride_bits) as u64, stride_bits };
            steps.insert(0, Step { sample, rank, room: room.min(MOST_KEYS).min(keys_that_fit) });
            if growth == 0 {
                break;
            }
            stride_bits += growth;
            let earlier = rank_beyond(k, stride_bits);
            let per_growth = earlier + LIST_SLACK[0] * earlier.isqrt() + LIST_SLACK[1];
            capacity = capacity.max((per_growth << growth) + tensor::MOST_TILE_CODES);
        }
        let capacity = if surveys { capacity.max(shortlist) } else { capacity };
        let batches = queries.div_ceil(SCRATCH_BYTES / Stage::scratch_bytes(1, capacity));
        Self { steps, surveys, capacity, batch: queries.div_ceil(batches) }
    }
}

impl Step {
    pub fn select(&self, limits: &Limits, queries: usize) -> LaunchShape {
        let threads = limits.block(&search_select.entry).min(self.room / 2 / select::UNROLL);
        let shared_bytes = select::shared_bytes(self.room) as u32;
        LaunchShape { blocks: queries as u32, threads: threads as u32, shared_bytes }
    }
}

/// `None` unless the search is so small that its launches would take longer than its work.
pub fn direct(
    limits: &Limits,
    stage: Stage,
    k: usize,
    results: Results,
) -> Option<Launch<DirectArgs>> {
    let (queries, passes) = (stage.queries.count as usize, k.div_ceil(direct::PER_PASS));
    let chunks = (stage.codes.count.max(WARP_SIZE.into()) as usize)
        .saturating_mul(passes * stage.codes.chunks() as usize);
    let is_small = chunks <= MOST_DIRECT[0] * limits.multiprocessors
        && chunks * queries <= MOST_DIRECT[1] * limits.multiprocessors;
    (is_small && stage.measure == Measure::Hamming).then(|| Launch {
        kernel: &search_direct,
        shape: limits.covering(&search_direct.entry, queries * WARP_SIZE as usize, 0),
        args: DirectArgs { stage, k: k as u32, results },
    })
}

pub fn survey(limits: &Limits, stage: Stage) -> Launch<SurveyArgs> {
    let across =
        limits.covering(&search_survey.entry, stage.sample.len as usize, reduce::SHARED_BYTES);
    let parts = stage.capacity.min(across.blocks.into()) as usize;
    let shape = LaunchShape { blocks: (parts * stage.queries.count as usize) as u32, ..across };
    Launch { kernel: &search_survey, shape, args: SurveyArgs { stage, parts: Divisor::new(parts) } }
}

/// `None` if the tensor cores cannot take these codes.
pub fn on_tensor_cores(limits: &Limits, stage: Stage) -> Option<Launch<TensorArgs>> {
    let Stage { codes, queries, sample, .. } = stage;
    let fits = |form: &&Form| {
        form.measure == stage.measure && form.code_bytes().contains(&(codes.bytes as usize))
    };
    let form = tensor::FORMS.iter().find(fits)?;
    let room = limits.shared_bytes_per_block / SHARE_FOR_QUERIES;
    let most_query_tiles = room / form.shared_bytes(1);
    if !TENSOR_CARDS.contains(&limits.compute_capability.0)
        || !codes.is_contiguous()
        || most_query_tiles == 0
    {
        return None;
    }
    let kernel = form.kernel;
    let threads = limits.block(&kernel.entry);
    let warps = threads / WARP_SIZE as usize;
    let queue_len = (room / warps / size_of::<u64>()).min(LONGEST_QUEUE);
    let code_tiles = (sample.len as usize).div_ceil(form.tile_codes);
    let ranges = code_tiles.div_ceil(warps).min(limits.multiprocessors);
    // A small sample fills the card by splitting the queries.
    let query_tiles = (queries.count as usize).div_ceil(QUERY_TILE);
    let group_tiles = query_tiles.div_ceil(limits.multiprocessors / ranges).min(most_query_tiles);
    let groups = query_tiles.div_ceil(group_tiles);
    let group_tiles = query_tiles.div_ceil(groups);
    let args = TensorArgs {
        stage,
        groups: Divisor::new(groups),
        group_tiles: group_tiles as u32,
        queue_len: queue_len as u32,
        range_len: (code_tiles.div_ceil(ranges) * form.tile_codes) as u64,
        aligned: [codes.first.address(), codes.row_stride as u64, codes.bytes.into()]
            .iter()
            .all(|bytes| bytes.is_multiple_of(form.unit as u64)),
    };
    let shape = LaunchShape {
        blocks: (groups * ranges) as u32,
        threads: threads as u32,
        shared_bytes: (form.shared_bytes(group_tiles) + warps * queue_len * size_of::<u64>())
            as u32,
    };
    (queue_len >= 2 * WARP_SIZE as usize).then_some(Launch { kernel, shape, args })
}

pub fn by_popc(limits: &Limits, stage: Stage) -> Launch<PopcArgs> {
    let queries = stage.queries.count as usize;
    let (kernel, rows) = match queries <= popc::MANY_ROWS / 2 {
        _ if stage.measure == Measure::Tanimoto => {
            (&popc::search_popc_tanimoto, popc::TANIMOTO_ROWS)
        }
        true => (&popc::search_popc_few, popc::FEW_ROWS),
        false => (&popc::search_popc_many, popc::MANY_ROWS),
    };
    let across =
        limits.resident(&kernel.entry, stage.sample.len as usize, tile::shared_bytes(rows));
    let groups = queries.div_ceil(rows);
    let args = PopcArgs { stage, groups: Divisor::new(groups) };
    Launch { kernel, shape: LaunchShape { blocks: across.blocks * groups as u32, ..across }, args }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_grow_from_at_least_their_rank_to_every_code_in_bounded_memory() {
        for codes in [1, 5000, 16_000_000, 1 << 40] {
            for (queries, k) in [(1, 1), (1, 10), (4096, 10), (1 << 20, 1024), (9, 1 << 16)] {
                let plan = Plan::of(&Limits::H100, codes, queries, k);
                assert!(plan.steps[0].sample.len as usize >= plan.steps[0].rank.min(codes));
                assert_eq!(
                    plan.steps.last().map(|last| (last.sample.len, last.rank)),
                    Some((codes as u64, k))
                );
                assert!(plan.steps.is_sorted_by(|a, b| a.sample.len < b.sample.len));
                assert!(Stage::scratch_bytes(plan.batch, plan.capacity) <= SCRATCH_BYTES);
            }
        }
    }
}
