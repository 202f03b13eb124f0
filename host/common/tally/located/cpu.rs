//! A located tally on the CPU.

use super::{Samples, Target};
use crate::common::exact::{PairTable, Sum, Window};
use crate::common::tally::cpu::{BLOCK, GRAIN, One, Table, share_blocks};
use crate::copy::reader::Reader;
use crate::cpu::{
    map_ranges, memory, pieces, prefetch, slice_mut, store_sized, thread_count, vectorised,
};
use crate::layout::space::{Space, step};
use crate::{DType, Error, Result};
use std::ops::Range;
use twinops_kernels::exact::Pair;
use twinops_kernels::exact::Scale;

/// Writes the cells of some samples, given the bits or numbers of their two inputs. A cell past the last
/// is none.
pub(crate) type Locate<'a> = dyn Fn([&[u64]; 2], &mut [u64]) + Sync + 'a;

/// With more cells than this for each sample, the samples are sorted and no table is made.
const SPARSE: usize = 8;
/// When memory is short, passes shrink to about this.
const FEWEST_CELLS: usize = 1 << 20;

/// One thread's way through the samples.
struct Cursor<'a> {
    space: &'a Space<3>,
    readers: [Option<Reader<'a>>; 3],
    numbers: [[u64; BLOCK]; 2],
    cells: [u64; BLOCK],
}

impl<'a> Cursor<'a> {
    fn new(samples: &Samples<'a>, space: &'a Space<3>) -> Self {
        let dtypes = samples.dtypes();
        // SAFETY: the space is that of the samples' tensors, which are on the CPU and borrowed.
        let readers =
            std::array::from_fn(|k| dtypes[k].map(|dtype| unsafe { Reader::new(space, k, dtype) }));
        Self { space, readers, numbers: [[0; BLOCK]; 2], cells: [0; BLOCK] }
    }

    /// The cells of a block, and the reader of the weights.
    fn locate(
        &mut self,
        block: Range<usize>,
        locate: &Locate<'_>,
    ) -> (&mut [u64], Option<&mut Reader<'a>>) {
        let ([first, second, weights], [first_numbers, second_numbers]) =
            (&mut self.readers, &mut self.numbers);
        let inputs =
            [(0, first, first_numbers), (1, second, second_numbers)].map(|(k, reader, numbers)| {
                let Some(reader) = reader else {
                    return numbered(self.space, k, block.clone(), numbers);
                };
                reader.words(block.clone())
            });
        let cells = &mut self.cells[..block.len()];
        locate(inputs, cells);
        (cells, weights.as_mut())
    }

    /// Asks for the memory of the `nth` weighted sample in the block after next. The readers ask for the next
    /// one's, but all at once, and would wait for it.
    fn asking_past(&self, block: &Range<usize>) -> impl Fn(usize) + use<> {
        let starts = self.space.addresses((block.end + BLOCK).min(self.space.len() - 1));
        let strides = self.space.inner().strides;
        // The weights stand in for an operand that is not read.
        let read = [0, 1, 2].map(|k| if self.readers[k].is_some() { k } else { 2 });
        let (starts, strides) = (read.map(|k| starts[k]), read.map(|k| strides[k]));
        move |nth| step(starts, strides, nth).into_iter().for_each(prefetch)
    }

    /// The cells of a block, and its weights.
    fn terms(&mut self, block: Range<usize>, locate: &Locate<'_>) -> (&mut [u64], &[f64]) {
        let (cells, weights) = self.locate(block.clone(), locate);
        (cells, weights.expect("there are weights").values(block))
    }
}

/// The "addresses" of an operand that is not in memory.
fn numbered<'n>(
    space: &Space<3>,
    k: usize,
    block: Range<usize>,
    numbers: &'n mut [u64],
) -> &'n [u64] {
    let (strides, mut filled) = (space.inner().strides, 0);
    if space.origins[k] != 0 || space.axes.iter().any(|axis| axis.strides[k] != 0) {
        space.for_each_run(block.clone(), |first, len| {
            let run = numbers[filled..][..len].iter_mut().enumerate();
            run.for_each(|(nth, number)| *number = step([first[k]], [strides[k]], nth)[0] as u64);
            filled += len;
        });
    }
    &numbers[..block.len()]
}

impl Samples<'_> {
    /// The samples and the target are on the CPU.
    pub fn add_on_cpu(&self, target: Target<'_>, locate: &Locate<'_>) -> Result<()> {
        let cells = target.cells();
        if self.len() == 0 || cells == 0 {
            return Ok(());
        }
        let space = &self.in_memory_order(self.within.origins, self.slices.axes.iter().copied());
        let dtype = self.weights.map(|weights| weights.dtype());
        if let Some(dtype) = dtype.filter(|dtype| dtype.is_float()) {
            return self.add_floats(space, dtype, &target, locate);
        }
        let mut table = match target {
            Target::New(out, _) | Target::Counts(out) => Table::of(out),
            // SAFETY: the sums are borrowed exclusively. Of ints, their first plane is enough.
            Target::Running(sums) => Table::Wide(unsafe { slice_mut(sums.words().address, cells) }),
        };
        if dtype.is_none() {
            return table.tally::<One>(self.len(), &|blocks, tally| {
                let mut cursor = Cursor::new(self, space);
                for block in blocks {
                    let (found, _) = cursor.locate(block, locate);
                    tally.count(vectorised(
                        #[inline(always)]
                        move || {
                            found.iter_mut().for_each(|cell| *cell = (cells as u64).min(*cell));
                            &*found
                        },
                    ));
                }
            });
        }
        table.tally::<i64>(self.len(), &|blocks, tally| {
            let mut cursor = Cursor::new(self, space);
            for block in blocks {
                let (found, weights) = cursor.locate(block.clone(), locate);
                let weights = weights.expect("there are weights").values::<i64>(block);
                tally.add([found, found], weights, |cell, _| Some(cells.min(cell as usize)));
            }
        })
    }

    fn add_floats(
        &self,
        space: &Space<3>,
        dtype: DType,
        target: &Target<'_>,
        locate: &Locate<'_>,
    ) -> Result<()> {
        let (samples, cells, scale) = (self.len(), target.cells(), Scale::of(dtype));
        // SAFETY: the target is borrowed exclusively, and each cell comes once.
        let deliver = |cell: usize, sum: Sum| unsafe {
            let out = match target {
                Target::New(out, _) | Target::Counts(out) => out,
                Target::Running(sums) => return sums.add_on_cpu(cell, &sum),
            };
            let (dtype, size) = (out.dtype(), out.dtype().size());
            let address = out.address + cell * size;
            // It holds zeros. To read a fresh page before writing it would cost a second fault.
            let new = sum.round(scale, dtype);
            if new != 0 {
                store_sized(address, size, new);
            }
        };
        if cells / SPARSE > samples {
            let mut terms = Vec::new();
            terms.try_reserve_exact(samples).map_err(|_| memory::no_room(16 * samples))?;
            let mut cursor = Cursor::new(self, space);
            for block in pieces(0..samples, BLOCK) {
                let (found, weights) = cursor.terms(block, locate);
                let pairs = found.iter().map(|&cell| cell as usize).zip(weights.iter().copied());
                terms.extend(pairs.filter(|&(cell, _)| cell < cells));
            }
            terms.sort_unstable_by_key(|&(cell, _)| cell);
            for group in terms.chunk_by(|a, b| a.0 == b.0) {
                let mut sum = Sum::of(Pair::default());
                group.iter().for_each(|&(_, term)| sum.add(scale, term));
                deliver(group[0].0, sum);
            }
            return Ok(());
        }
        let (mut room, mut done) = (target.scratch_bytes() / size_of::<Pair>(), 0);
        while done < cells {
            let pass = done..cells.min(done + room);
            let repaid = (samples / GRAIN).min(samples / pass.len()).min(room / pass.len());
            let threads = if repaid < 2 { 1 } else { thread_count().min(repaid) };
            let tables = share_blocks(0..samples, threads, |blocks| {
                let mut table = PairTable::new(scale, dtype, pass.len())?;
                let mut window = Window::new(pass.len(), samples / threads, dtype);
                let mut cursor = Cursor::new(self, space);
                for block in blocks {
                    let ask = cursor.asking_past(&block);
                    let (found, terms) = cursor.terms(block, locate);
                    if pass.start > 0 {
                        found
                            .iter_mut()
                            .for_each(|cell| *cell = cell.wrapping_sub(pass.start as u64));
                    }
                    match &mut window {
                        Some(window) => window.add(&mut table, found, terms, ask),
                        None => table.add_all(found, terms),
                    }
                }
                window.iter_mut().for_each(|window| window.move_to(&mut table));
                Ok(table)
            });
            let tables = match tables {
                Err(Error::OutOfMemory { .. }) if room > FEWEST_CELLS => {
                    room /= 4;
                    continue;
                }
                tables => tables?,
            };
            done = pass.end;
            let new_doubles = match target {
                Target::New(out, _) if out.dtype() == DType::F64 => Some(out.address),
                _ => None,
            };
            let finish = |cell: usize| {
                if let Some(first) = new_doubles
                    && let Some(total) = PairTable::plain_total(&tables, cell)
                {
                    if total != 0.0 {
                        // SAFETY: as for `deliver`.
                        unsafe { store_sized(first + (pass.start + cell) * 8, 8, total.to_bits()) };
                    }
                    return;
                }
                let mut sum = Sum::of(Pair::default());
                tables.iter().for_each(|table| table.add_cell_to(cell, &mut sum));
                deliver(pass.start + cell, sum);
            };
            map_ranges(pass.len(), GRAIN / 8, |cells| cells.for_each(finish), |(), ()| ());
        }
        Ok(())
    }
}
