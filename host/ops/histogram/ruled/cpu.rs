//! Making scales, and counting by them, on the CPU.

use super::{Counting, Edges, Making, Scale};
use crate::common::tally::cpu::BLOCK;
use crate::common::tally::located::{Input, Samples, Target};
use crate::cpu::{load_sized, map_ranges, saturated, slice_mut, store_sized, vectorised_for};
use crate::layout::space::step;
use crate::ops::histogram::finite;
use crate::{DType, Result};
use std::hint::select_unpredictable;
use std::ops::Range;
use twinops_kernels::cast::float_bits;
use twinops_kernels::keys::Order;
use twinops_kernels::ops::histogram::ruler::Ruler;
use twinops_kernels::tally::located::NOWHERE;

/// The bins that make it worth waking a thread.
const GRAIN: usize = 1 << 11;
/// The searches that run side by side.
const GROUP: usize = 8;

pub(super) fn make(
    making @ &Making { op, ruling, source, scale, edges }: &Making<'_>,
) -> Result<()> {
    let (bins, words) = (scale.bins, scale.words.shape()[1]);
    // SAFETY: a ruling reads only the tensors of its source, which are on the CPU and borrowed.
    let load = |address, size| unsafe { load_sized(address as usize, size) };
    let rule = |slice: usize, bin: usize| ruling.rule(slice as u32, bin as u32, load);
    let address =
        |slice: usize, word: usize| scale.words.address + (slice * words + word) * size_of::<u64>();
    let of_bins = |slice: usize, range: Range<usize>| {
        let (mut flags, mut top, mut is_valid) = (0, 0, true);
        for bin in range {
            let ruled = rule(slice, bin);
            for side in 0..1 + usize::from(bin == bins - 1) {
                // SAFETY: the scale and the edges are new, and each mark and edge is one thread's.
                unsafe {
                    slice_mut(address(slice, Ruler::WORDS as usize + bin + side), 1)[0] =
                        ruled.marks[side].unwrap_or(u64::MAX);
                    if let Some(edges) = edges {
                        let (size, index) = (edges.dtype().size(), slice * (bins + 1) + bin + side);
                        store_sized(
                            edges.address + index * size,
                            size,
                            float_bits(edges.dtype(), ruled.edges[side]),
                        );
                    }
                }
            }
            (flags, top) = (flags | ruled.ruler.flags, if ruled.is_top { bin as u32 } else { top });
            is_valid &= ruled.is_valid;
        }
        (flags, top, is_valid)
    };
    let of_slice = |slice: usize| {
        let (flags, top, is_valid) = map_ranges(
            bins,
            GRAIN,
            |range| of_bins(slice, range),
            |a, b| (a.0 | b.0, a.1.max(b.1), a.2 && b.2),
        );
        let ruler = Ruler {
            greatest: rule(slice, bins - 1).ruler.greatest,
            flags,
            top,
            ..rule(slice, 0).ruler
        };
        // SAFETY: as above.
        unsafe { slice_mut(address(slice, 0), 1)[0] = ruler };
        is_valid
    };
    let is_valid =
        map_ranges(scale.slices(), GRAIN / bins, |mut slices| slices.all(of_slice), |a, b| a && b);
    // SAFETY: the tensors are on the CPU, and borrowed.
    Err(unsafe {
        match source {
            Edges::Listed(edges) if !is_valid => making.rising(edges)?.explain_on_cpu(),
            Edges::OfData(bins, x, _) if !is_valid => finite(op, x)
                .first_error_on_cpu()
                .unwrap_or_else(|| making.too_many(*bins)(rule(0, 0).range)),
            _ => return Ok(()),
        }
    })
}

impl Scale {
    /// Appends each element's bin to its cell, as one more digit. With outliers it must be the only one.
    fn place(&self, has_outliers: bool, elements: &[u64], slices: &[u64], cells: &mut [u64]) {
        let words = self.words.as_slice::<u64>().expect("a scale is contiguous");
        let of_slice = |slice: u64| {
            let (ruler, marks) =
                words[slice as usize * self.words.shape()[1]..].split_at(Ruler::WORDS as usize);
            Marks {
                ruler: bytemuck::cast_slice(ruler)[0],
                marks,
                bins: self.bins as u32,
                has_outliers,
            }
        };
        vectorised_for(
            self.dtype,
            #[inline(always)]
            |dtype| {
                let (mut first, mut guesses) = (0, [0; BLOCK]);
                while first < cells.len() {
                    let is_own = |&&slice: &&u64| slice == slices[first];
                    let len = if self.slices() == 1 {
                        cells.len()
                    } else {
                        slices[first..].iter().take_while(is_own).count()
                    };
                    let marks = of_slice(if self.slices() == 1 { 0 } else { slices[first] });
                    let (elements, cells) = (&elements[first..], &mut cells[first..]);
                    match len {
                        // A row of a table whose columns are the slices. The loops then fall away.
                        1 => marks.place(dtype, &elements[..1], &mut [0], &mut cells[..1]),
                        _ => marks.place(
                            dtype,
                            &elements[..len],
                            &mut guesses[..len],
                            &mut cells[..len],
                        ),
                    }
                    first += len;
                }
            },
        );
    }
}

#[derive(Clone, Copy)]
struct Marks<'a> {
    ruler: Ruler,
    marks: &'a [u64],
    bins: u32,
    has_outliers: bool,
}

impl Marks<'_> {
    #[inline(always)]
    fn place(self, dtype: DType, elements: &[u64], guesses: &mut [u32], cells: &mut [u64]) {
        let Self { ruler, marks, bins, .. } = self;
        if let (true, Ok(bins)) = (ruler.is_even(), i32::try_from(bins)) {
            // In a loop of their own, the guesses take vector instructions.
            for (guess, &bits) in guesses.iter_mut().zip(elements) {
                *guess = saturated(ruler.uncut_guess(dtype, bits)).max(0).min(bins) as u32;
            }
            for ((cell, &bits), &guess) in cells.iter_mut().zip(elements).zip(&*guesses) {
                let key = Order::key_of(dtype, bits);
                self.append(dtype, key, Ruler::beside(guess, key, marks[guess as usize]), cell);
            }
            return;
        }
        for (cells, elements) in cells.chunks_mut(GROUP).zip(elements.chunks(GROUP)) {
            let mut keys = [0; GROUP];
            for (key, &bits) in keys.iter_mut().zip(elements) {
                *key = Order::key_of(dtype, bits);
            }
            let found = self.search(keys);
            for (i, cell) in cells.iter_mut().enumerate() {
                self.append(dtype, keys[i], found[i] as u32, cell);
            }
        }
    }

    /// As [`Ruler::search`], whose choices would become branches here. Without those it is still a sixth slower.
    #[inline(always)]
    fn search(self, keys: [u64; GROUP]) -> [usize; GROUP] {
        let (mut found, mut left) = ([0; GROUP], self.bins as usize);
        while left > 1 {
            let half = left / 2;
            for i in 0..GROUP {
                let middle = found[i] + half;
                found[i] = select_unpredictable(keys[i] >= self.marks[middle], middle, found[i]);
            }
            left -= half;
        }
        found
    }

    #[inline(always)]
    fn append(self, dtype: DType, key: u64, found: u32, cell: &mut u64) {
        let Self { ruler, bins, has_outliers, .. } = self;
        *cell = match ruler.settle(key, found) {
            Some(bin) if *cell != NOWHERE => *cell * u64::from(bins) + u64::from(bin),
            _ => {
                std::hint::cold_path();
                if has_outliers { (bins + ruler.outlier_kind(dtype, key)).into() } else { NOWHERE }
            }
        };
    }
}

pub(super) fn count(
    counting @ &Counting { coordinates, split, weights, has_outliers }: &Counting<'_>,
    target: Target<'_>,
) -> Result<()> {
    let pitch = counting.slicing().pitch;
    let samples = |inputs| Samples::new(split, inputs, weights, pitch as usize);
    match *coordinates {
        [(x, scale)] => samples([Input::Elements(x), Input::Slice]).add_on_cpu(
            target,
            &|[elements, slices], cells| {
                cells.fill(0);
                scale.place(has_outliers, elements, slices, cells);
                if split.slices() > 1 {
                    let pairs = cells.iter_mut().zip(slices);
                    pairs.for_each(|(cell, slice)| *cell = cell.saturating_add(slice * pitch));
                }
            },
        ),
        _ => samples([Input::Number, Input::Slice]).add_on_cpu(
            target,
            &|[numbers, slices], cells| {
                cells.fill(0);
                let elements = &mut [0; BLOCK][..cells.len()];
                for (x, scale) in coordinates {
                    vectorised_for(
                        x.dtype(),
                        #[inline(always)]
                        |dtype| {
                            let (first, stride) = ([x.address], [x.byte_stride(0)]);
                            for (bits, &number) in elements.iter_mut().zip(numbers) {
                                // SAFETY: each coordinate has an element for every sample, and is borrowed.
                                *bits = unsafe {
                                    load_sized(
                                        step(first, stride, number as usize)[0],
                                        dtype.size(),
                                    )
                                };
                            }
                        },
                    );
                    scale.place(false, elements, slices, cells);
                }
            },
        ),
    }
}
