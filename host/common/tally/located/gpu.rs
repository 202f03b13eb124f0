//! A located tally as kernel launches.

use super::ledger::ScratchLedger;
use super::plan::Room;
use super::{Samples, Target};
use crate::cpu::pieces;
use crate::layout::indexing::{threads_for, vector_alignment, widest_unit};
use crate::layout::space::{Axis, Space};
use crate::{DType, ViewMut};
use std::sync::Arc;
use twinops_device::alarm::Alarm;
use twinops_device::kernel::{Kernel, LaunchShape};
use twinops_kernels::exact::{Ledger, Scale};
use twinops_kernels::index::Divisor;
use twinops_kernels::tally::HeldPlan;
use twinops_kernels::tally::located::{Locator, PACK_LEN, RESERVED_BYTES, TallyArgs, VisitArgs};
use twinops_kernels::tally::paged;
use twinops_kernels::tally::weights::{Narrow, Ones, Weights, Wide};
use twinops_runtime::{Gpu, Limits, Result, global};

/// The samples that repay choosing pages.
const FEWEST_PAGED: usize = 1 << 14;

/// An op's locator, with its kernels for counts, narrow weights and wide ones.
pub(crate) struct Kernels<L: 'static> {
    pub locator: L,
    pub kernels: [&'static Kernel<TallyArgs<L>>; 3],
    /// The locator's own shared memory, a multiple of 16.
    pub shared_bytes: usize,
    pub alarm: Alarm,
    pub veto: Alarm,
}

impl<L> Kernels<L> {
    pub fn new(locator: L, kernels: [&'static Kernel<TallyArgs<L>>; 3]) -> Self {
        Self { locator, kernels, shared_bytes: 0, alarm: Alarm::SILENT, veto: Alarm::SILENT }
    }
}

impl Samples<'_> {
    /// # Safety
    /// The samples and the target must be on this GPU, and the locator be valid for these inputs. Each
    /// cell that it gives must be its sample's slice's, or else not be the target's.
    pub unsafe fn add_on_gpu<L: Locator>(
        &self,
        gpu: &Arc<Gpu>,
        target: Target<'_>,
        kernels: &Kernels<L>,
    ) -> Result<()> {
        let (cells, reach) = (target.cells(), Limits::LAUNCH_REACH);
        // SAFETY: the caller's contract, and each ledger below is valid for its cells.
        let add = |ledger, first_cell| unsafe { self.launch(gpu, kernels, ledger, first_cell) };
        let (out, adds) = match &target {
            _ if cells == 0 => return Ok(()),
            Target::Running(sums) => return add(sums.ledger(), 0),
            Target::New(out, _) => (out, false),
            Target::Counts(out) => (out, true),
        };
        let Some(weights) = self.weights else {
            if !adds {
                // SAFETY: the output is contiguous and borrowed exclusively.
                unsafe { gpu.fill_zero(out.address, out.byte_len()) }?;
            }
            return pieces(0..cells, reach).try_for_each(|pass| {
                let words = global(out.address).add(pass.start as u64);
                add(Ledger::new(words, pass.len(), Scale::INT, 0..1), pass.start)
            });
        };
        let scratch = ScratchLedger::new(gpu, weights, cells, target.scratch_bytes())?;
        pieces(0..cells, scratch.cells).try_for_each(|pass| {
            let results = (out.address + pass.start * out.dtype().size(), out.dtype());
            // SAFETY: the pass fits, and the output is borrowed exclusively.
            unsafe { scratch.pass(gpu, pass.len(), |ledger| add(ledger, pass.start), results) }
        })
    }

    /// # Safety
    /// As for [`add_on_gpu`](Self::add_on_gpu), and the ledger must be valid, and on the weights' scale.
    unsafe fn launch<L: Locator>(
        &self,
        gpu: &Gpu,
        op: &Kernels<L>,
        ledger: Ledger,
        first_cell: usize,
    ) -> Result<()> {
        if self.len() == 0 {
            return Ok(());
        }
        let (limits, dtypes, offset) =
            (&gpu.limits, self.dtypes(), RESERVED_BYTES as usize + op.shared_bytes);
        let (kernel, room) = match (dtypes[2], ledger.scale) {
            (None, _) => (op.kernels[0], Room::new(limits, offset, Ones::DIGITS, 1)),
            (_, Scale::SINGLE) => {
                (op.kernels[1], Room::new(limits, offset, Narrow::DIGITS, ledger.scale.digits))
            }
            (_, scale) => (op.kernels[2], Room::new(limits, offset, Wide::DIGITS, scale.digits)),
        };
        let (sizes, threads) =
            (dtypes.map(|dtype| dtype.map_or(0, DType::size)), limits.block(&kernel.entry));
        let inner = self.slices.inner();
        let is_interleaved =
            self.within.axes.iter().all(|axis| axis.strides[0].abs() > inner.strides[0].abs());
        let group =
            room.group(self.pitch, self.within.len(), is_interleaved, threads).min(inner.len);
        let whole = inner.len - inner.len % group;
        for (part, group) in [(0..whole, group), (whole..inner.len, inner.len - whole)]
            .into_iter()
            .filter(|(_, group)| *group > 0)
        {
            let mut groups = self.slices.narrow(0, part.clone());
            groups.axes[0] = Axis {
                len: part.len() / group,
                strides: inner.strides.map(|stride| stride * group as isize),
            };
            let groups = Space::new(groups.origins, groups.axes);
            let are_aligned = (0..3).all(|k| {
                widest_unit(groups.axes.iter().map(|axis| axis.strides[k] as usize))
                    >= vector_alignment(PACK_LEN * sizes[k])
            });
            for piece in self
                .in_memory_order(groups.origins, [Axis { len: group, ..inner }])
                .pieces(limits)
                .iter()
            {
                let mut walk = piece.walk(sizes, PACK_LEN);
                walk.aligned &= are_aligned;
                let shares = (limits.multiprocessors / groups.len())
                    .clamp(1, threads_for(&walk, 2).div_ceil(threads));
                let (jobs, plan) =
                    (groups.len() * shares, room.plan(group * self.pitch, piece.len() / shares));
                let shape = LaunchShape {
                    blocks: jobs.min(limits.multiprocessors) as u32,
                    threads: threads as u32,
                    shared_bytes: plan.offset + plan.words() * size_of::<u32>() as u32,
                };
                let args = TallyArgs {
                    locator: op.locator,
                    walk,
                    weights: dtypes[2].unwrap_or(DType::Bool),
                    groups: groups.far_indexer(),
                    shares: Divisor::new(shares),
                    jobs: jobs as u32,
                    first_slice: part.start as u32,
                    pitch: self.pitch as u64,
                    plan: HeldPlan { shuffles: group > 1 && is_interleaved, ..plan },
                    is_small: self.pitch * self.slices.len() < i32::MAX as usize / 2,
                    ledger,
                    first_cell: first_cell as u64,
                    alarm: op.alarm,
                    veto: op.veto,
                };
                // SAFETY: the caller's contract. The kernel is the weights', and the plan is for a group.
                unsafe { gpu.launch(kernel, shape, &args) }?;
            }
        }
        Ok(())
    }
}

impl Samples<'_> {
    /// Has a kernel with counters of its own add the samples to `out`. It has `room` in that much shared memory.
    ///
    /// # Safety
    /// There must be one slice and no weights. The samples and `out`, which is contiguous and of 64-bit
    /// cells, must be on this GPU, and everything be as the kernel requires.
    pub unsafe fn visit_on_gpu<L: Locator>(
        &self,
        gpu: &Gpu,
        (kernel, locator): (&'static Kernel<VisitArgs<L>>, L),
        out: ViewMut<'_>,
        [room, shared_bytes]: [usize; 2],
        alarm: Alarm,
    ) -> Result<()> {
        let sizes = self.dtypes().map(|dtype| dtype.map_or(0, DType::size));
        let space = self.in_memory_order(self.within.origins, []);
        space.pieces(&gpu.limits).iter().filter(|_| self.len() > 0).try_for_each(|piece| {
            let walk = piece.walk(sizes, PACK_LEN);
            let shape = gpu.limits.resident(&kernel.entry, threads_for(&walk, 2), shared_bytes);
            let args = VisitArgs {
                locator,
                walk,
                out: global(out.address),
                out_len: out.len() as u32,
                room: room as u32,
                alarm,
            };
            // SAFETY: the caller's contract.
            unsafe { gpu.launch(kernel, shape, &args) }
        })
    }

    /// Adds counts to `out`, by the [`paged`] kernel where that can take them.
    ///
    /// # Safety
    /// As for [`add_on_gpu`](Self::add_on_gpu), with no weights and an even number of cells.
    pub unsafe fn count_on_gpu<L: Locator>(
        &self,
        gpu: &Arc<Gpu>,
        out: ViewMut<'_>,
        kernels: &Kernels<L>,
        by_pages: &'static Kernel<VisitArgs<L>>,
    ) -> Result<()> {
        let [directory, page] =
            [paged::DIRECTORY_BYTES, paged::PAGE_BYTES].map(|bytes| bytes as usize);
        let pages = out.len().div_ceil(paged::PAGE_CELLS as usize);
        // The rest serves as L1 cache, which holds the loads that are in flight.
        let room = (gpu.limits.shared_bytes_per_block * 7 / 8).saturating_sub(directory) / page;
        let is_paged = self.slices.len() == 1
            && pages <= paged::MOST_PAGES as usize
            && room > 0
            && self.len() >= FEWEST_PAGED;
        let room = room.min(pages);
        // SAFETY: the caller's contract.
        unsafe {
            match is_paged {
                true => self.visit_on_gpu(
                    gpu,
                    (by_pages, kernels.locator),
                    out,
                    [room, directory + room * page],
                    kernels.alarm,
                ),
                false => self.add_on_gpu(gpu, Target::Counts(out), kernels),
            }
        }
    }
}
