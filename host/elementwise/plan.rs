//! Which of a function's kernels runs a job, in what order of elements, and how it reaches each operand.

use super::OUT;
use super::transposed::Transposed;
use crate::DType;
use crate::layout::indexing::{vector_alignment, widest_unit};
use crate::layout::space::{Axis, Space};
use std::array::from_fn;
use twinops_device::warp::WARP_SIZE;
use twinops_kernels::elementwise::{
    Access, Elements, GENERAL_PACK_LEN, Operand, TURNED_PACKS, Variant,
};
use twinops_kernels::index::Divisor;
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_runtime::{Launch, Limits, Result, global};

/// The rounds of packs that a thread takes for each division that placing an element needs. More
/// rounds spread a block's accesses, which costs a few percent where memory is the limit.
const ROUNDS_PER_DIVISION: usize = 2;
/// Those in a kernel for whole vectors that repeats, which it does if instructions are its limit.
const COSTLY_ROUNDS: usize = 4;

pub(super) struct Planner<'a, Args: 'static, const K: usize> {
    pub limits: &'a Limits,
    /// The kernels that could run the job, the best first. The last takes any layout.
    pub variants: [Variant<Args>; 2],
    pub args: &'a dyn Fn(Elements<K>) -> Args,
    pub widest: usize,
    pub dtypes: [DType; K],
    /// The bits of each operand that is a plain number.
    pub constants: [Option<u64>; K],
}

impl<Args, const K: usize> Planner<'_, Args, K> {
    /// `elements` is in the output's order.
    pub fn for_each_launch(
        &self,
        elements: &Space<K>,
        mut queue: impl FnMut(&Launch<Args>) -> Result<()>,
    ) -> Result<()> {
        elements.pieces(self.limits).iter().try_for_each(|piece| {
            let is_large = self.limits.is_worth_another_launch(piece.len() * self.widest);
            let parts = is_large
                .then(|| {
                    self.transposed(piece)
                        .or_else(|| self.aligned(piece))
                        .or_else(|| self.whole_rows(piece))
                })
                .flatten();
            let Some(parts) = parts else { return queue(&self.launch(piece)) };
            let mut parts = parts.into_iter().filter(|part| part.len() > 0);
            parts.try_for_each(|part| queue(&self.launch(&Space::new(part.origins, part.axes))))
        })
    }

    fn transposed(&self, piece: &Space<K>) -> Option<Vec<Space<K>>> {
        let general = &self.variants[1];
        let threads = self.limits.block(&general.kernel.entry);
        Some(Transposed::of(piece)?.parts(general, threads, self.dtypes[OUT].size()))
    }

    /// If the elements are one contiguous run of the output: its ragged ends apart from its middle.
    fn aligned(&self, piece: &Space<K>) -> Option<Vec<Space<K>>> {
        let (size, &[Axis { len, strides }]) = (self.dtypes[0].size(), &piece.axes[..]) else {
            return None;
        };
        // The general kernel loses by the element, not by the byte.
        if !self.limits.is_worth_another_launch(len) {
            return None;
        }
        let head = (piece.origins[0].wrapping_neg() % VECTOR_BYTES / size).min(len);
        let end = len - (len - head) % VECTOR_BYTES;
        (strides[0] == size as isize)
            .then(|| [0..head, head..end, end..len].map(|part| piece.narrow(0, part)).into())
    }

    /// If only its length keeps a piece from the best kernel: its last few rows apart from the rest.
    fn whole_rows(&self, piece: &Space<K>) -> Option<Vec<Space<K>>> {
        let (pack_len, outermost) = (self.variants[0].pack_len, piece.axes.len() - 1);
        let rows = piece.axes[outermost].len;
        let straddles = (0..K).any(|k| self.access(piece, k, pack_len) == Access::Straddling);
        let cut = rows - rows % pack_len;
        (straddles && !piece.len().is_multiple_of(pack_len))
            .then(|| [0..cut, cut..rows].map(|part| piece.narrow(outermost, part)).into())
    }

    fn access(&self, part: &Space<K>, k: usize, pack_len: usize) -> Access {
        let (size, inner) = (self.dtypes[k].size(), part.inner());
        // The axes beyond the leading run of elements `stride` apart, if no pack crosses its end.
        let beyond_run = |stride: usize| {
            let mut run = 1;
            let axes = part.axes.iter().take_while(|axis| {
                let continues = axis.len == 1 || axis.strides[k] == (run * stride) as isize;
                run *= if continues { axis.len } else { 1 };
                continues
            });
            let beyond = &part.axes[axes.count()..];
            (beyond.is_empty() || run % pack_len == 0).then_some(beyond)
        };
        let is_aligned = |beyond: &[Axis<K>]| {
            let strides = beyond.iter().map(|axis| axis.strides[k] as usize);
            widest_unit(strides.chain([part.origins[k]])) >= vector_alignment(pack_len * size)
        };
        match beyond_run(size) {
            _ if self.constants[k].is_some() => Access::Constant,
            Some(beyond) if is_aligned(beyond) => Access::Vector,
            _ if k == OUT => Access::Scattered,
            Some(_) if pack_len * size >= size_of::<u32>() => Access::Unaligned,
            _ if beyond_run(0).is_some() => Access::Splat,
            _ if pack_len > GENERAL_PACK_LEN && inner.strides[k] == 0 && inner.len >= pack_len => {
                Access::Straddling
            }
            _ => Access::Scattered,
        }
    }

    fn launch(&self, part: &Space<K>) -> Launch<Args> {
        let (len, [best, general]) = (part.len(), &self.variants);
        let accesses = |variant: &Variant<Args>| {
            from_fn::<_, K, _>(|k| self.access(part, k, variant.pack_len))
        };
        let fits = len % best.pack_len == 0 && !accesses(best).contains(&Access::Scattered);
        let variant @ &Variant { kernel, pack_len, packs, repeats } =
            if fits { best } else { general };

        // A step is the fewest indices of the outermost axis that make whole packs and fill a block.
        // If there is room, it makes whole warps of packs, which keeps their vectors aligned.
        let outermost = part.axes[part.axes.len() - 1];
        let slab = len / outermost.len;
        let indices_for = |multiple: usize| {
            let least = (self.limits.block(&kernel.entry) * pack_len).div_ceil(slab);
            least.next_multiple_of(multiple >> slab.trailing_zeros().min(multiple.ilog2()))
        };
        let accesses = accesses(variant);
        let roomy = Some(indices_for(pack_len * WARP_SIZE as usize))
            .filter(|indices| indices * packs <= outermost.len && accesses[OUT] == Access::Vector);
        let indices = roomy.unwrap_or_else(|| indices_for(pack_len));
        let packs_per_step = (indices * slab).min(len).div_ceil(pack_len);

        // Placing elements is costly, so a thread goes on with them if work is plentiful.
        let wanted_rounds = match repeats {
            true if accesses.contains(&Access::Scattered) => {
                ROUNDS_PER_DIVISION * (part.axes.len() - 1)
            }
            true if fits => COSTLY_ROUNDS,
            _ => 1,
        };
        let capacity = self.limits.multiprocessors * self.limits.threads_per_multiprocessor;
        let most_rounds = (len / (pack_len * packs * capacity)).clamp(1, wanted_rounds.max(1));
        let all_rounds = len.div_ceil(packs_per_step * pack_len * packs);
        let rounds = all_rounds.div_ceil(all_rounds.div_ceil(most_rounds));
        let group = packs_per_step * pack_len * packs * rounds;
        let threads =
            len / group * packs_per_step + (len % group).div_ceil(pack_len).min(packs_per_step);
        let step = |k: usize| outermost.strides[k] * indices as isize;
        let access = |k: usize| {
            let turns =
                k != OUT && packs == TURNED_PACKS && step(k) == self.dtypes[k].size() as isize;
            let strides =
                part.axes[..part.axes.len() - 1].iter().map(|axis| axis.strides[k] as usize);
            match accesses[k] {
                Access::Scattered if turns => {
                    let is_aligned = widest_unit(strides.chain([part.origins[k]]))
                        >= packs * self.dtypes[k].size();
                    if is_aligned { Access::TurnedAligned } else { Access::Turned }
                }
                access => access,
            }
        };
        let operand = |k: usize| Operand {
            origin: global(self.constants[k].map_or(part.origins[k], |bits| bits as usize)),
            access: access(k),
            dtype: self.dtypes[k],
            size: self.dtypes[k].size() as u32,
            step: step(k) as i32,
        };
        let args = (self.args)(Elements {
            operands: from_fn(operand),
            offsets: part.indexer(),
            len: len as u32,
            packs_per_step: Divisor::new(packs_per_step),
            packs: packs as u32,
            rounds: rounds as u32,
            threads: threads as u32,
        });
        Launch { kernel, shape: self.limits.covering(&kernel.entry, threads, 0), args }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Access::*;

    /// The kernel and accesses of each launch that takes `f32`s over these axes.
    fn plan(origins: [usize; 3], axes: &[(usize, [isize; 3])]) -> Vec<(&'static str, [Access; 3])> {
        twinops_device::kernels! {
            Elements<3>, threads = 256, resident = 1;
            vector = (|_: &Elements<3>| ());
            general = (|_: &Elements<3>| ());
        }
        let planner = Planner {
            limits: &Limits::H100,
            variants: Variant::pair(&vector, &general, 4),
            args: &|elements| elements,
            widest: 4,
            dtypes: [DType::F32; 3],
            constants: [None; 3],
        };
        let elements =
            Space::new(origins, axes.iter().map(|&(len, strides)| Axis { len, strides }));
        let describe = |launch: &Launch<Elements<3>>| {
            (launch.kernel.entry.name, launch.args.operands.map(|o| o.access))
        };
        let mut launches = Vec::new();
        let note = |launch: &_| {
            launches.push(describe(launch));
            Ok(())
        };
        planner.for_each_launch(&elements, note).unwrap();
        launches
    }

    #[test]
    fn whole_packs_take_the_vector_kernel() {
        let column = [(1000, [4, 4, 0]), (5000, [4000, 4000, 4])];
        assert_eq!(plan([256; 3], &column), [("vector", [Vector, Vector, Splat])]);
        let short_rows = [(3, [4, 4, 4]), (5000, [12, 12, 0])];
        assert_eq!(plan([256; 3], &short_rows), [("general", [Vector, Vector, Scattered])]);
    }

    #[test]
    fn a_long_misaligned_run_is_trimmed_to_whole_packs() {
        let launches = plan([260, 260, 256], &[(10_000_000, [4; 3])]);
        assert_eq!(launches.len(), 3);
        assert_eq!(launches[1], ("vector", [Vector, Vector, Unaligned]));
    }

    #[test]
    fn a_transposed_source_is_tiled_with_strips_for_the_rest() {
        assert_eq!(plan([256; 3], &[(2048, [4, 4, 3840]), (960, [8192, 8192, 4])]).len(), 1);
        assert_eq!(plan([256; 3], &[(2000, [4, 4, 4000]), (1000, [8000, 8000, 4])]).len(), 3);
    }

    #[test]
    fn with_odd_rows_a_transposed_source_is_read_down_its_columns() {
        let launches = plan([256; 3], &[(2001, [4, 4, 4000]), (1000, [8004, 8004, 4])]);
        assert_eq!(launches, [("general", [Scattered, Scattered, Vector])]);
    }
}
