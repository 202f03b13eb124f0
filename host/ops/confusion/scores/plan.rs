//! Which kernel reads a batch of scores, and how the card shares it out.

use crate::DType;
use crate::common::tally::gpu::{replicate, tally_cells};
use crate::layout::indexing::widest_unit;
use crate::layout::space::Space;
use crate::ops::confusion::batch::Batch;
use twinops_device::alarm::Alarm;
use twinops_device::kernel::{Entry, Kernel, LaunchShape};
use twinops_device::warp::WARP_SIZE;
use twinops_kernels::fault::FindArgs;
use twinops_kernels::index::Divisor;
use twinops_kernels::ops::confusion::fault::InClasses;
use twinops_kernels::ops::confusion::scores::UNROLL;
use twinops_kernels::ops::confusion::scores::counter::{Labels, Matrix, Renamed};
use twinops_kernels::ops::confusion::scores::general::{
    GeneralArgs, UndoArgs, scores_general, scores_renamed_general,
};
use twinops_kernels::ops::confusion::scores::long_rows::{self, LongRowsArgs};
use twinops_kernels::ops::confusion::scores::planes::{self, PlanesArgs};
use twinops_kernels::ops::confusion::scores::short_rows::{self, ShortRowsArgs};
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_kernels::tally::Cells;
use twinops_runtime::{Launch, Limits, global};

/// The longest row that is staged. A tile of longer ones has too few to keep its warps busy.
const LONGEST_STAGED_BYTES: usize = 320;
/// Staged rows of a multiple of this would crowd into a few banks of shared memory.
const CONFLICTING_BYTES: usize = 32;
/// A team grows to this many lanes, a cache line's worth of vectors, before its lanes loop.
const LINE_TEAM: usize = 8;
/// It grows further once a lane has this many vectors, which repay finding and counting the row.
const VECTORS_PER_LANE: usize = 16;
/// The counters get at most this share of shared memory. The rest is for tiles and the L1 cache.
const SHARE_FOR_COUNTERS: usize = 2;
/// The counters' copies times the classes. With more scores to a sample, conflicts matter less.
const COPIES_TIMES_CLASSES: usize = 128;
/// Little work is spread over the multiprocessors in blocks of at least this many threads.
const SMALLEST_BLOCK: usize = 128;
/// A block also has a thread to clear and sum this many bytes of counters.
const COUNTER_BYTES_PER_THREAD: usize = 64;

const CELL_SIZE: usize = size_of::<u32>();
const WARP: usize = WARP_SIZE as usize;

pub enum Strategy {
    Planes(Launch<PlanesArgs>),
    ShortRows(Launch<ShortRowsArgs>),
    LongRows(Launch<LongRowsArgs>),
    General(Launch<GeneralArgs>),
}

/// Plans one piece of a batch's samples.
pub struct Planner<'a> {
    limits: &'a Limits,
    batch: &'a Batch<'a>,
    piece: &'a Space<2>,
    totals: Matrix,
}

impl<'a> Planner<'a> {
    pub fn new(
        limits: &'a Limits,
        batch: &'a Batch<'a>,
        piece: &'a Space<2>,
        matrix: Cells,
        alarm: Alarm,
    ) -> Self {
        let (classes, samples) = (batch.classes.count as usize, piece.len());
        // A block clears and sums all that it holds, so it holds no more cells than there are samples.
        let room = samples.min(tally_cells(limits, CELL_SIZE) / SHARE_FOR_COUNTERS);
        let holds_matrix = classes * classes <= room;
        let cells = if holds_matrix { classes * classes } else { classes.min(room) };
        let mut plan = replicate(limits, cells, CELL_SIZE, samples);
        plan.copies = plan.copies.min((COPIES_TIMES_CLASSES / classes).next_power_of_two() as u32);
        let labels = Labels::new(batch.labels.dtype(), batch.classes);
        let (renamed, classes) = (renamed(batch), batch.scored() as u32);
        let totals = Matrix { matrix, alarm, labels, classes, plan, holds_matrix, renamed };
        Self { limits, batch, piece, totals }
    }

    pub fn strategy(&self) -> Strategy {
        let special = if self.batch.labels.dtype().is_float() {
            None
        } else if self.batch.class_stride() == self.score_size() as isize {
            self.short_rows().or_else(|| self.long_rows())
        } else {
            self.planes()
        };
        let general = self.plain_or_renaming([&scores_general, &scores_renamed_general]);
        special.unwrap_or_else(|| Strategy::General(self.general(general)))
    }

    fn score_size(&self) -> usize {
        self.batch.predictions.dtype().size()
    }

    fn row_bytes(&self) -> usize {
        self.totals.classes as usize * self.score_size()
    }

    fn counter_bytes(&self) -> usize {
        self.totals.plan.shared_bytes(CELL_SIZE)
    }

    fn plain_or_renaming<K>(&self, [plain, renaming]: [K; 2]) -> K {
        if self.batch.renamer.is_some() { renaming } else { plain }
    }

    fn for_dtype<K>(&self, kernels: [[K; 3]; 2]) -> Option<K> {
        let [f16, bf16, f32] = self.plain_or_renaming(kernels);
        match self.batch.predictions.dtype() {
            DType::F16 => Some(f16),
            DType::BF16 => Some(bf16),
            DType::F32 => Some(f32),
            _ => None,
        }
    }

    /// A launch whose threads loop over `items`. An item may be long, so the threads are as few as
    /// need no more turns, which leaves no last turn nearly empty.
    fn evenly(&self, kernel: &Entry, items: usize) -> LaunchShape {
        let (most, multiprocessors) = (self.limits.block(kernel), self.limits.multiprocessors);
        let turns = items.div_ceil(most * multiprocessors);
        let fewest = SMALLEST_BLOCK.max(self.counter_bytes() / COUNTER_BYTES_PER_THREAD);
        let threads = items.div_ceil(turns * multiprocessors).max(fewest);
        let threads = threads.next_multiple_of(WARP).min(most);
        LaunchShape {
            blocks: items.div_ceil(threads).min(multiprocessors) as u32,
            threads: threads as u32,
            shared_bytes: self.counter_bytes() as u32,
        }
    }

    fn planes(&self) -> Option<Strategy> {
        use planes::*;
        let kernel = self.for_dtype([
            [&scores_planes_f16, &scores_planes_bf16, &scores_planes_f32],
            [&scores_renamed_planes_f16, &scores_renamed_planes_bf16, &scores_renamed_planes_f32],
        ])?;
        let (run, pack_len) = (self.piece.inner(), VECTOR_BYTES / self.score_size());
        let sizes = [self.score_size(), self.batch.labels.dtype().size()];
        if run.strides != sizes.map(|size| size as isize) || run.len < pack_len {
            return None;
        }
        let (runs, packs_per_run) = (self.piece.narrow(0, 0..1), run.len.div_ceil(pack_len));
        let packs = runs.len() * packs_per_run;
        let args = PlanesArgs {
            origins: self.piece.origins.map(global),
            class_stride: self.batch.class_stride() as i64,
            runs: Space::new(runs.origins, runs.axes).indexer(),
            packs_per_run: Divisor::new(packs_per_run),
            run_len: run.len as u32,
            packs: packs as u32,
            totals: self.totals,
        };
        Some(Strategy::Planes(Launch { kernel, shape: self.evenly(&kernel.entry, packs), args }))
    }

    fn short_rows(&self) -> Option<Strategy> {
        use short_rows::*;
        let kernel = self.for_dtype([
            [&scores_short_rows_f16, &scores_short_rows_bf16, &scores_short_rows_f32],
            [
                &scores_renamed_short_rows_f16,
                &scores_renamed_short_rows_bf16,
                &scores_renamed_short_rows_f32,
            ],
        ])?;
        let (samples, sizes) =
            (self.piece.len(), [self.row_bytes(), self.totals.labels.size as usize]);
        let is_dense =
            self.piece.axes.len() == 1 && self.piece.inner().strides == sizes.map(|s| s as isize);
        if !is_dense || sizes[0] > LONGEST_STAGED_BYTES || sizes[0] % CONFLICTING_BYTES == 0 {
            return None;
        }
        let (most_threads, sample_bytes) = (self.limits.block(&kernel.entry), sizes[0] + sizes[1]);
        let room = self.limits.shared_cells(1) - self.counter_bytes();
        let most_rows = room.min(most_threads * UNROLL * VECTOR_BYTES) / sample_bytes;
        let share = samples.div_ceil(self.limits.multiprocessors).max(SMALLEST_BLOCK);
        let tile_rows = most_rows.min(samples).min(share.next_multiple_of(VECTOR_BYTES));
        let tile_rows = Some(tile_rows / VECTOR_BYTES * VECTOR_BYTES).filter(|&rows| rows > 0)?;
        let tile_bytes = tile_rows * sample_bytes;
        let threads = tile_rows.max(tile_bytes.div_ceil(UNROLL * VECTOR_BYTES));
        let shape = LaunchShape {
            blocks: samples.div_ceil(tile_rows).min(self.limits.multiprocessors) as u32,
            threads: threads.next_multiple_of(WARP).min(most_threads) as u32,
            shared_bytes: (self.counter_bytes() + tile_bytes) as u32,
        };
        let args = ShortRowsArgs {
            origins: self.piece.origins.map(global),
            samples: samples as u32,
            tile_rows: tile_rows as u32,
            tile_offset: self.counter_bytes() as u32,
            totals: self.totals,
        };
        Some(Strategy::ShortRows(Launch { kernel, shape, args }))
    }

    fn long_rows(&self) -> Option<Strategy> {
        use long_rows::*;
        let kernel = self.for_dtype([
            [&scores_long_rows_f16, &scores_long_rows_bf16, &scores_long_rows_f32],
            [
                &scores_renamed_long_rows_f16,
                &scores_renamed_long_rows_bf16,
                &scores_renamed_long_rows_f32,
            ],
        ])?;
        let strides = self.piece.axes.iter().map(|axis| axis.strides[0] as usize);
        let is_ragged =
            widest_unit(strides.chain([self.piece.origins[0], self.row_bytes()])) < VECTOR_BYTES;
        let (samples, vectors) = (self.piece.len(), self.row_bytes() / VECTOR_BYTES);
        if is_ragged && vectors < 2 {
            return None;
        }
        let to_fill_card = self.limits.multiprocessors * self.limits.block(&kernel.entry) / samples;
        let wanted = LINE_TEAM.max(vectors / VECTORS_PER_LANE).max(to_fill_card);
        let fewest = if is_ragged { VECTOR_BYTES / self.score_size() } else { 1 };
        let team = wanted.min(vectors.div_ceil(UNROLL)).clamp(fewest, WARP).next_power_of_two();
        let args = LongRowsArgs {
            origins: self.piece.origins.map(global),
            rows: self.piece.indexer(),
            samples: samples as u32,
            team_bits: team.ilog2(),
            is_ragged,
            totals: self.totals,
        };
        Some(Strategy::LongRows(Launch {
            kernel,
            shape: self.evenly(&kernel.entry, samples * team),
            args,
        }))
    }

    fn general(&self, kernel: &'static Kernel<GeneralArgs>) -> Launch<GeneralArgs> {
        let shape = self.evenly(&kernel.entry, self.piece.len());
        Launch { kernel, shape, args: self.general_args() }
    }

    pub fn undo(
        &self,
        kernel: &'static Kernel<UndoArgs>,
        search: FindArgs<InClasses>,
    ) -> Launch<UndoArgs> {
        let shape = self.evenly(&kernel.entry, self.piece.len());
        Launch { kernel, shape, args: UndoArgs { batch: self.general_args(), search } }
    }

    fn general_args(&self) -> GeneralArgs {
        GeneralArgs {
            origins: self.piece.origins.map(global),
            class_stride: self.batch.class_stride() as i64,
            offsets: self.piece.indexer(),
            samples: self.piece.len() as u32,
            dtype: self.batch.predictions.dtype(),
            label_dtype: self.batch.labels.dtype(),
            has_scores: self.batch.class_axis.is_some(),
            totals: self.totals,
        }
    }
}

/// What the kernels that rename need. The others do not read it.
fn renamed(batch: &Batch<'_>) -> Renamed {
    let (labels, device) = (batch.labels.dtype(), batch.labels.device());
    let predictions =
        if batch.class_axis.is_some() { DType::U32 } else { batch.predictions.dtype() };
    let renamings =
        batch.renamer.map(|it| [it.on(device, 0, labels), it.on(device, 1, predictions)]);
    Renamed {
        renamings: renamings.unwrap_or_default(),
        sign: u64::from(labels.is_signed_int()) << (8 * labels.size() - 1),
        side: batch.classes.count,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::confusion::labels::Origin;
    use crate::{Device, Tensor};
    use DType::*;

    fn kernel_for(dtype: DType, shape: &[usize]) -> &'static str {
        let zeros = |dtype, shape: &[usize]| Tensor::zeros(&Device::cpu(), dtype, shape).unwrap();
        let (labels, scores) =
            (zeros(I64, &[&shape[..1], &shape[2..]].concat()), zeros(dtype, shape));
        let origin = Origin { op: "test", batch: None, shapes: [&labels.layout.shape; 2] };
        let batch =
            Batch::new(origin, [&labels, &scores], Some(1), &shape[1].into(), None).unwrap();
        let matrix = Cells { first: global(0), size: 8 };
        match Planner::new(&Limits::H100, &batch, &batch.samples(), matrix, Alarm::SILENT)
            .strategy()
        {
            Strategy::Planes(launch) => launch.kernel.entry.name,
            Strategy::ShortRows(launch) => launch.kernel.entry.name,
            Strategy::LongRows(launch) => launch.kernel.entry.name,
            Strategy::General(launch) => launch.kernel.entry.name,
        }
    }

    #[test]
    fn the_usual_layouts_have_kernels_of_their_own() {
        assert_eq!(kernel_for(F16, &[2, 19, 33, 33]), "scores_planes_f16");
        assert_eq!(kernel_for(BF16, &[1000, 2]), "scores_short_rows_bf16");
        assert_eq!(kernel_for(F16, &[1000, 100]), "scores_short_rows_f16");
        assert_eq!(kernel_for(F16, &[1000, 64]), "scores_long_rows_f16");
        assert_eq!(kernel_for(F32, &[100, 1001]), "scores_long_rows_f32");
        assert_eq!(kernel_for(F64, &[1000, 10]), "scores_general");
    }
}
