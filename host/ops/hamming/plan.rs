//! How the GPU shares out the three Hamming distances.

use crate::common::codes::Code;
use crate::layout::indexing::{SECTOR_BYTES, threads_for, widest_unit};
use crate::layout::space::{Axis, Space};
use std::ops::Range;
use twinops_device::kernel::{Kernel, LaunchShape};
use twinops_device::reduce;
use twinops_device::warp::WARP_SIZE;
use twinops_kernels::codes::{CHUNK_BYTES, TENSOR_CARDS, tensor_tile};
use twinops_kernels::index::Divisor;
use twinops_kernels::ops::hamming::dense::{self, DenseArgs};
use twinops_kernels::ops::hamming::rows::{self, RowsArgs};
use twinops_kernels::ops::hamming::short::{self, ShortArgs};
use twinops_kernels::ops::hamming::{pairs, total};
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_kernels::walk::Walk;
use twinops_runtime::{Launch, Limits, global};

/// Up to this many turns of its loop, one block is quicker than clearing the total for several.
const TURNS_ALONE: usize = 2;
/// Rows are cut into segments until there are teams to fill the card this many times.
const WAVES: usize = 8;
/// What a lane of a team takes of a short row. Less would not pay for finding the row, and more
/// would not stay in the L1 cache.
const BYTES_PER_LANE: usize = 32;
/// A row is cut into segments of at least this many units.
const SHORTEST_SEGMENT: usize = 256;
/// Longer codes waste little of the rows kernel's last turn, and would make the dense one's tiles few.
const LONGEST_DENSE_CODE: usize = 2048;
/// With less of a tile in use than one part in this many, all pairs go through the rows kernel.
const EMPTIEST_TILE: usize = 6;
/// With fewer tiles than one in this many multiprocessors, long codes go through it too.
const IDLEST_CARD: usize = 3;

pub fn total(limits: &Limits, walk: &Walk<2>) -> LaunchShape {
    let (kernel, threads) = (&total::hamming_total.entry, threads_for(walk, total::UNROLL));
    let all = limits.covering(kernel, threads, reduce::SHARED_BYTES);
    let resident = limits.resident(kernel, threads, reduce::SHARED_BYTES);
    let alone = all.blocks as usize <= TURNS_ALONE;
    LaunchShape { blocks: if alone { 1 } else { resident.blocks }, ..all }
}

/// If one code is compared with many that lie end to end, which is worth a launch: their operand.
fn end_to_end(limits: &Limits, piece: &Space<3>, code: Code) -> Option<usize> {
    let (bytes, &[Axis { len, strides }]) = (code.bytes(), &piece.axes[..]) else { return None };
    let many = (1..3).find(|&k| strides[k] == bytes as isize && strides[3 - k] == 0)?;
    (code.is_contiguous() && limits.is_worth_another_launch(len * bytes)).then_some(many)
}

/// If those codes are short: the launch for nearly all of them, and its rows.
pub fn short(
    limits: &Limits,
    piece: &Space<3>,
    code: Code,
) -> Option<(Launch<ShortArgs>, Range<usize>)> {
    let (many, bytes) = (end_to_end(limits, piece, code)?, code.bytes());
    let count = piece.len().checked_sub(short::OVERREACH).filter(|_| bytes < VECTOR_BYTES)?;
    let kernel = &short::hamming_short;
    let args = ShortArgs {
        query: global(piece.origins[3 - many]),
        codes: global(piece.origins[many]),
        out: global(piece.origins[0]),
        out_stride: piece.inner().strides[0] as i64,
        bytes: bytes as u32,
        count: count as u32,
    };
    let shape = limits.resident(&kernel.entry, count.div_ceil(short::UNROLL), 0);
    Some((Launch { kernel, shape, args }, 0..count))
}

/// Likewise if they are of an odd length.
pub fn dense(
    limits: &Limits,
    piece: &Space<3>,
    code: Code,
) -> Option<(Launch<DenseArgs>, Range<usize>)> {
    let (many, bytes, len) = (end_to_end(limits, piece, code)?, code.bytes(), piece.len());
    if !(VECTOR_BYTES..=LONGEST_DENSE_CODE).contains(&bytes)
        || widest_unit([piece.origins[1], piece.origins[2], bytes]) == VECTOR_BYTES
    {
        return None;
    }
    let is_aligned = |row: &usize| (piece.origins[many] + row * bytes).is_multiple_of(VECTOR_BYTES);
    let head = (0..len.min(VECTOR_BYTES)).find(is_aligned)?;
    let (piece, count) = (piece.narrow(0, head..len), (len - head) / VECTOR_BYTES * VECTOR_BYTES);
    let kernel = &dense::hamming_dense;
    let most_threads = limits.block(&kernel.entry);
    let periods = (most_threads / 2).div_ceil(bytes);
    let step = periods * bytes;
    let threads = step.div_ceil(step.div_ceil(most_threads)).next_multiple_of(WARP_SIZE as usize);
    let shape = LaunchShape {
        blocks: count.div_ceil(periods * VECTOR_BYTES * dense::STEPS) as u32,
        threads: threads as u32,
        shared_bytes: dense::shared_bytes(step) as u32,
    };
    let args = DenseArgs {
        query: global(piece.origins[3 - many]),
        codes: global(piece.origins[many]),
        out: global(piece.origins[0]),
        out_stride: piece.inner().strides[0] as i64,
        bytes: Divisor::new(bytes),
        count: count as u32,
        step: step as u32,
    };
    let fills_the_card = shape.blocks as usize >= limits.multiprocessors;
    (fills_the_card && dense::shared_bytes(step) <= limits.shared_cells(1))
        .then(|| (Launch { kernel, shape, args }, head..head + count))
}

/// The launch for a piece of the rows, whose operands are the output, `x` and `y`.
pub fn rows(limits: &Limits, piece: &Space<3>, code: Code) -> Launch<RowsArgs> {
    let strides =
        piece.axes.iter().flat_map(|axis| [axis.strides[1] as usize, axis.strides[2] as usize]);
    let aligned = widest_unit(strides.chain([piece.origins[1], piece.origins[2], code.bytes()]));
    let (kernel, unit) = match if code.is_contiguous() { aligned } else { code.element_size } {
        VECTOR_BYTES => (&rows::hamming_rows_16, VECTOR_BYTES),
        _ if code.is_contiguous() && code.bytes() >= VECTOR_BYTES => {
            (&rows::hamming_rows_ragged, VECTOR_BYTES)
        }
        8 => (&rows::hamming_rows_8, 8),
        4 => (&rows::hamming_rows_4, 4),
        2 => (&rows::hamming_rows_2, 2),
        _ => (&rows::hamming_rows_1, 1),
    };
    let unit_strides = if code.is_contiguous() {
        [unit as i64; 2]
    } else {
        code.strides.map(|stride| stride as i64)
    };
    let units = code.bytes().div_ceil(unit);
    let team = code.bytes().div_ceil(BYTES_PER_LANE).next_power_of_two().min(WARP_SIZE as usize);
    let teams_to_fill = WAVES * limits.multiprocessors * limits.threads_per_multiprocessor / team;
    let per_row = (teams_to_fill / piece.len()).min(units / SHORTEST_SEGMENT).max(1);
    let units_per_segment = units.div_ceil(per_row).next_multiple_of(team);
    let segments = piece.len() * per_row;
    let threads = limits.block(&kernel.entry);
    let blocks = segments.div_ceil(threads / team * rows::UNROLL);
    let args = RowsArgs {
        origins: piece.origins.map(global),
        rows: piece.indexer(),
        unit_strides,
        units_per_row: units as u32,
        overlap: (units * unit - code.bytes()) as u32,
        units_per_segment: units_per_segment as u32,
        segments_per_row: Divisor::new(per_row),
        segments: segments as u32,
        team_bits: team.ilog2(),
    };
    let shape = LaunchShape { blocks: blocks as u32, threads: threads as u32, shared_bytes: 0 };
    Launch { kernel, shape, args }
}

/// The tiled kernel for pairs whose rows of distances are that far apart, and its shared memory.
pub fn tiled(
    limits: &Limits,
    code: Code,
    row_stride: isize,
) -> (&'static Kernel<pairs::PairsArgs>, usize) {
    let kernel = &pairs::hamming_pairs_tensor;
    let bytes = limits.block(&kernel.entry) * tensor_tile::SHARED_BYTES_PER_THREAD;
    let serves = TENSOR_CARDS.contains(&limits.compute_capability.0)
        && code.is_contiguous()
        && code.bytes() >= tensor_tile::FEWEST_BYTES;
    // Where the output's rows split sectors, writing is the limit, and it goes better at `popc`'s pace.
    let pays = row_stride.unsigned_abs().is_multiple_of(SECTOR_BYTES)
        || code.bytes() > CHUNK_BYTES as usize;
    match serves && pays && bytes <= limits.shared_bytes_per_block {
        true => (kernel, bytes),
        false => (&pairs::hamming_pairs, pairs::SHARED_BYTES),
    }
}

/// Whether `m` by `n` pairs fill enough tiles, and enough of each, for the tiled kernel.
pub fn tiles_pay(limits: &Limits, m: usize, n: usize, code: Code) -> bool {
    let tile = [pairs::TILE_ROWS, limits.block(&pairs::hamming_pairs.entry)];
    let tiles = m.div_ceil(tile[0]) * n.div_ceil(tile[1]);
    let padded = tiles * tile[0] * tile[1].min(n.next_multiple_of(WARP_SIZE as usize));
    let is_few_and_long =
        tiles * IDLEST_CARD < limits.multiprocessors && code.bytes() > SHORTEST_SEGMENT;
    m * n * EMPTIEST_TILE >= padded && !is_few_and_long
}
