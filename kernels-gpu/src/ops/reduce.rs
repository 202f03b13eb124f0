//! Sums and extremes over axes.
//!
//! A team of lanes takes one result *along* a line of reduced elements, or four results *across* a line
//! of kept ones. If the results are too few to fill the card, several teams share each, in chunks.

use crate::exact::Ledger;
use crate::fold::{Best, FloatSum, Fold, Folding, IntSum, Line, blocks_across};
use crate::fold_kernels;
use crate::index::{Divisor, Indexer};
use crate::pack::{Pack, VECTOR_BYTES};
use core::array::from_fn;
use twinops_device::warp::{self, WARP_SIZE};
use twinops_device::{Global, kernels, thread};

pub const UNROLL: usize = 4;

/// The rank and position of a chunk's first best element.
pub type Candidate = [u64; 2];

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ReduceArgs {
    pub folding: Folding,
    pub first: Global<u8>,
    pub line: Line,
    /// The bytes into the input and the number of the result, by the kept axes other than the line.
    pub kept: Indexer<2, i64>,
    pub first_result: u64,
    /// From the result of one element of a kept line to the next.
    pub result_stride: i64,
    /// The reduced axes other than the line.
    pub reduced: Indexer<1, i64>,
    /// The teams in a chunk, and in all.
    pub teams: Divisor,
    pub all_teams: u32,
    pub team_bits: u32,
    /// A step is one pack.
    pub steps: u32,
    pub steps_per_chunk: u32,
    pub first_position: u64,
    /// Null if the results go to the ledger or, as positions, to the candidates.
    pub out: Global<u8>,
    pub ledger: Ledger,
    /// Those of each chunk, for every cell of the ledger.
    pub candidates: Global<Candidate>,
}

/// This thread's place in the work.
struct Part {
    chunk: u32,
    team: u32,
    lane: u32,
    exists: bool,
}

impl ReduceArgs {
    #[inline]
    fn part(&self) -> Part {
        let index = u64::from(thread::block_idx_x()) * u64::from(thread::block_dim_x())
            + u64::from(thread::thread_idx_x());
        let exists = index >> self.team_bits < self.all_teams.into();
        let (chunk, team) =
            self.teams.div_rem(if exists { (index >> self.team_bits) as u32 } else { 0 });
        Part { chunk, team, lane: index as u32 & ((1 << self.team_bits) - 1), exists }
    }

    /// Loads this thread's steps in rising order, and has them consumed in groups. Near the end, a group
    /// is filled up with packs that change nothing.
    #[inline]
    fn stream<F: Fold, const N: usize>(
        &self,
        part: &Part,
        load: impl Fn([u32; N]) -> [(Pack, u32); N],
        mut consume: impl FnMut([(Pack, u32); N]),
    ) {
        let (start, width) = (part.chunk * self.steps_per_chunk, 1 << self.team_bits);
        let end = if part.exists { self.steps.min(start + self.steps_per_chunk) } else { 0 };
        let mut first = start + part.lane;
        while first < end {
            let step = |k: usize| first + k as u32 * width;
            let items = load(from_fn(|k| if step(k) < end { step(k) } else { first }));
            consume(from_fn(|k| {
                if F::IGNORES_REPEATS || step(k) < end { items[k] } else { (Pack::default(), 0) }
            }));
            first += N as u32 * width;
        }
    }

    /// Joins the team's parts, and has its first lane write them if the `result` exists.
    ///
    /// # Safety
    /// The whole warp must call it.
    #[inline]
    unsafe fn finish<F: Fold>(
        &self,
        part: &Part,
        mut state: F::State,
        spill: &mut F::Spill,
        result: Option<i64>,
    ) {
        let fold = F::new(self.folding);
        // SAFETY: the caller's contract, and the kernel's.
        unsafe {
            for bit in 0..self.team_bits {
                fold.absorb(&mut state, spill, 1 << bit, part.lane & ((2 << bit) - 1) == 0);
            }
            let Some(result) = result.filter(|_| part.exists && part.lane == 0) else { return };
            let cell = self.first_result.wrapping_add_signed(result);
            if self.out.address() != 0 {
                let size = self.folding.result.size() as u32;
                self.out.add(cell * u64::from(size)).store_sized(size, fold.result(state, spill));
            } else if F::IGNORES_REPEATS && self.folding.gives_position() {
                let (rank, position) = F::leader(state);
                let place = self.candidates.add(u64::from(part.chunk) * self.ledger.cells + cell);
                place.store([rank, self.first_position + u64::from(position)]);
            } else {
                fold.publish(state, spill, &self.ledger, cell);
            }
        }
    }
}

/// # Safety
/// The arguments must describe `F`'s elements in packs of a vector, with a thread for each lane of each
/// team and blocks of whole warps. Each result must have its place.
unsafe fn along<F: Fold>(args: &ReduceArgs) {
    let (part, fold, len) = (args.part(), F::new(args.folding), VECTOR_BYTES / F::SIZE);
    let [offset, result] = args.kept.offsets(part.team);
    let (mut state, mut spill) = (F::start(), F::no_spill());
    let load = |steps: [u32; UNROLL]| {
        let places = steps.map(|step| args.line.packs.div_rem(step));
        let rows = args.reduced.offsets_of_all(places.map(|(row, _)| row));
        let first = |k: usize| places[k].1 * len as u32;
        let starts: [_; UNROLL] =
            from_fn(|k| (args.first.byte_offset(offset + rows[k][0]), first(k)));
        // SAFETY: the caller's contract.
        let packs = unsafe { args.line.load_all::<F, _>(starts, len) };
        from_fn(|k| (packs[k], places[k].0 * args.line.len + first(k)))
    };
    args.stream::<F, _>(&part, load, |items| {
        if F::IGNORES_REPEATS && F::SIZE <= 2 && !args.folding.gives_position() {
            // Narrow elements are cheaper the more there are at once.
            const GROUP: usize = UNROLL * VECTOR_BYTES / 2;
            return (0..2 / F::SIZE).for_each(|half| {
                let bits = |nth: usize| {
                    items[nth % UNROLL].0.element((half * GROUP + nth) / UNROLL, F::SIZE)
                };
                fold.add_all::<GROUP>(&mut state, &mut spill, from_fn(bits), [0; 2]);
            });
        }
        (0..UNROLL).for_each(|k| {
            let (pack, first) = items[k];
            let bits = |nth| pack.element(nth, F::SIZE);
            match len {
                2 => fold.add_all::<2>(&mut state, &mut spill, from_fn(bits), [first, 1]),
                4 => fold.add_all::<4>(&mut state, &mut spill, from_fn(bits), [first, 1]),
                8 => fold.add_all::<8>(&mut state, &mut spill, from_fn(bits), [first, 1]),
                _ => fold.add_all::<16>(&mut state, &mut spill, from_fn(bits), [first, 1]),
            }
        });
    });
    // SAFETY: the caller's contract.
    unsafe { args.finish::<F>(&part, state, &mut spill, Some(result)) }
}

/// # Safety
/// As for [`along`], in packs of [`Line::ACROSS`].
unsafe fn across<F: Fold>(args: &ReduceArgs) {
    // SAFETY: the caller's contract.
    unsafe {
        if const { F::SIZE == 1 } {
            across_by::<F, { 4 * UNROLL }>(args)
        } else if const { F::SIZE == 2 } {
            across_by::<F, { 2 * UNROLL }>(args)
        } else {
            across_by::<F, UNROLL>(args)
        }
    }
}

/// Narrow packs need more loads in flight to keep the memory busy.
#[inline]
unsafe fn across_by<F: Fold, const N: usize>(args: &ReduceArgs) {
    const LEN: usize = Line::ACROSS;
    let (part, fold) = (args.part(), F::new(args.folding));
    let (row, pack) = args.line.packs.div_rem(part.team);
    let ([offset, result], first) = (args.kept.offsets(row), pack * LEN as u32);
    let (mut states, mut spills) = ([F::start(); LEN], from_fn::<_, LEN, _>(|_| F::no_spill()));
    let load = |steps: [u32; N]| {
        let rows = args.reduced.offsets_of_all(steps);
        let starts = rows.map(|[row]| (args.first.byte_offset(offset + row), first));
        // SAFETY: the caller's contract.
        let packs = unsafe { args.line.load_all::<F, _>(starts, LEN) };
        from_fn(|k| (packs[k], steps[k]))
    };
    args.stream::<F, _>(&part, load, |items| {
        (0..LEN).for_each(|nth| {
            let bits = items.map(|(pack, _)| pack.element(nth, F::SIZE));
            fold.add_all(
                &mut states[nth],
                &mut spills[nth],
                bits,
                [items[0].1, 1 << args.team_bits],
            );
        });
    });
    (0..LEN).for_each(|nth| {
        let column = first + nth as u32;
        let result =
            (column < args.line.len).then(|| result + i64::from(column) * args.result_stride);
        // SAFETY: the caller's contract.
        unsafe { args.finish::<F>(&part, states[nth], &mut spills[nth], result) }
    });
}

const fn blocks_along<F: Fold>() -> u32 {
    if F::SIZE == 1 || (F::SIZE == 2 && F::IGNORES_REPEATS) { 4 } else { 5 }
}

fold_kernels! {
    kernel_along, ReduceArgs, along, resident = blocks_along;
    reduce_along_best_1 reduce_along_best_2 reduce_along_best_4 reduce_along_best_8;
    reduce_along_int_1 reduce_along_int_2 reduce_along_int_4 reduce_along_int_8;
    reduce_along_exact_f16 reduce_along_exact_bf16 reduce_along_exact_f32 reduce_along_exact_f64
}

fold_kernels! {
    kernel_across, ReduceArgs, across, resident = blocks_across;
    reduce_across_best_1 reduce_across_best_2 reduce_across_best_4 reduce_across_best_8;
    reduce_across_int_1 reduce_across_int_2 reduce_across_int_4 reduce_across_int_8;
    reduce_across_exact_f16 reduce_across_exact_bf16 reduce_across_exact_f32 reduce_across_exact_f64
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ElectArgs {
    pub candidates: Global<Candidate>,
    pub chunks: u32,
    pub cells: u64,
    pub out: Global<u64>,
}

/// A warp finds the position of each result's first best candidate.
///
/// # Safety
/// Every candidate must have been written, and blocks be of whole warps.
unsafe fn elect(&ElectArgs { candidates, chunks, cells, out }: &ElectArgs) {
    const UNROLL: usize = 8;
    let better = |a: Candidate, b: Candidate| if (b[0], a[1]) > (a[0], b[1]) { b } else { a };
    let mut cell = u64::from(thread::index_1d() / WARP_SIZE);
    while cell < cells {
        // SAFETY: the caller's contract, and a warp's lanes have one cell.
        unsafe {
            let load =
                |chunk: u32| candidates.add(u64::from(chunk.min(chunks - 1)) * cells + cell).load();
            let (mut best, mut first) = ([0, u64::MAX], warp::lane_id_1d());
            while first < chunks {
                let found: [Candidate; UNROLL] = from_fn(|k| load(first + k as u32 * WARP_SIZE));
                (0..UNROLL).for_each(|k| best = better(best, found[k]));
                first += UNROLL as u32 * WARP_SIZE;
            }
            let [_, position] = warp::reduce(best, better);
            if warp::lane_id_1d() == 0 {
                out.add(cell).store(position);
            }
        }
        cell += u64::from(thread::num_threads_1d() / WARP_SIZE);
    }
}

kernels! {
    ElectArgs, threads = 256, resident = 4;
    reduce_elect = elect;
}
