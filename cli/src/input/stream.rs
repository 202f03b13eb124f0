//! Arrays of one shape, side by side and a block at a time.

use super::array::{Array, Storage};
use super::blocks::{Order, blocks};
use super::reader::{self, Reader};
use crate::memory;
use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use memmap2::MmapMut;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::ops::Range;
use twinops::View;

/// The most that is held of each array.
const BLOCK_BYTES: usize = 16 << 20;
/// The most masks of a folder that are decoded together.
const MAX_BATCH: usize = 256;

/// The same part of each array.
pub struct Block<'a> {
    pub views: Vec<View<'a>>,
    pub arrays: &'a [&'a Array],
    /// Whether no more of these arrays follows.
    pub is_last: bool,
    /// Of each view, in its array.
    ranges: Vec<Vec<Range<usize>>>,
}

impl Block<'_> {
    /// Where a position in one of the views is in its file.
    pub fn place(&self, view: usize, position: &[usize]) -> String {
        let whole: Vec<_> =
            self.ranges[view].iter().zip(position).map(|(r, at)| r.start + at).collect();
        self.arrays[view].place(&whole)
    }
}

/// Refuses arrays that differ in shape.
pub fn check_shapes(arrays: &[&Array]) -> Result<()> {
    check_alike(arrays, |index| arrays[index].stored.shape.clone())
}

/// Likewise, but for axes of length 1 and the last array's `class_axis`.
pub fn check_samples(arrays: &[&Array], class_axis: Option<usize>) -> Result<()> {
    check_alike(arrays, |index| {
        let class_axis = class_axis.filter(|_| index + 1 == arrays.len());
        let axes = arrays[index].stored.shape.iter().copied().enumerate();
        axes.filter(|&(axis, len)| len != 1 && Some(axis) != class_axis)
            .map(|(_, len)| len)
            .collect()
    })
}

fn check_alike(arrays: &[&Array], shape: impl Fn(usize) -> Vec<usize>) -> Result<()> {
    let size = |array: &Array| match (&array.storage, &array.stored.shape[..]) {
        (Storage::Mask(_), [height, width]) => format!("is {width}x{height} pixels"),
        (Storage::Column(_), [rows]) => format!("has {rows} rows"),
        (_, shape) => format!("has the shape {shape:?}"),
    };
    let first = arrays[0];
    for (index, other) in arrays.iter().enumerate().skip(1) {
        ensure!(
            shape(index) == shape(0),
            "the sizes do not match: {} {}, but {} {}",
            first.name,
            size(first),
            other.name,
            size(other)
        );
    }
    Ok(())
}

/// Visits every element of groups that pass [`check_samples`], in order and in at least one
/// block each. A block has the whole of the class axis.
pub fn stream(
    groups: &[Vec<&Array>],
    class_axis: Option<usize>,
    progress: &ProgressBar,
    mut visit: impl FnMut(&Block) -> Result<()>,
) -> Result<()> {
    let mut visit = |block: &Block| {
        visit(block)?;
        progress
            .inc(block.views.iter().map(|view| (view.len() * view.dtype().size()) as u64).sum());
        Ok(())
    };
    let largest = groups.iter().flatten().map(|array| array.stored.bytes()).fold(1, u64::max);
    let together = (BLOCK_BYTES as u64 / largest) as usize;
    // Rayon's own pool would panic if the system refused it a thread.
    let start = || ThreadPoolBuilder::new().num_threads(memory::threads()).build().ok();
    match (groups.len().min(together) > 1 && memory::threads() > 1).then(start).flatten() {
        Some(pool) => each_whole(groups, together.min(MAX_BATCH), &pool, visit),
        None => groups.iter().try_for_each(|arrays| in_blocks(arrays, class_axis, &mut visit)),
    }
}

/// Decodes small arrays on all cores, that many groups at a time.
fn each_whole(
    groups: &[Vec<&Array>],
    together: usize,
    pool: &ThreadPool,
    mut visit: impl FnMut(&Block) -> Result<()>,
) -> Result<()> {
    // New memory would cost more in page faults than a mask does to decode.
    let mut buffers: Vec<Option<MmapMut>> = Vec::new();
    buffers.resize_with(together * groups[0].len(), || None);
    for batch in groups.chunks(together) {
        let arrays = batch.concat();
        let jobs = arrays.par_iter().zip(&mut buffers).with_max_len(1);
        // Not collected into one `Result`, whose error would be whichever came soonest.
        let views: Vec<_> = pool.install(|| jobs.map(|(array, into)| read(array, into)).collect());
        let mut views = views.into_iter();
        for arrays in batch {
            let views = views.by_ref().take(arrays.len()).collect::<Result<_>>()?;
            let ranges = arrays.iter().map(|array| array.whole()).collect();
            visit(&Block { views, arrays, is_last: true, ranges })?;
        }
    }
    Ok(())
}

/// The whole array, in `buffer` if that is large enough.
fn read<'a>(array: &Array, buffer: &'a mut Option<MmapMut>) -> Result<View<'a>> {
    let (mut reader, whole) = (Reader::new(array)?, array.whole());
    let kept = buffer.take().filter(|kept| kept.len() as u64 >= array.stored.bytes());
    let buffer = buffer.insert(kept.map_or_else(|| reader::buffer(array, &whole), Ok)?);
    reader.read(&whole, buffer)?;
    reader.finish()?;
    reader::view(&array.stored, &whole, buffer)
}

fn in_blocks(
    arrays: &[&Array],
    class_axis: Option<usize>,
    mut visit: impl FnMut(&Block) -> Result<()>,
) -> Result<()> {
    let last = arrays.len() - 1;
    let classes = class_axis.map_or(1, |axis| arrays[last].stored.shape[axis].max(1));
    let part = |index: usize, ranges: &[Range<usize>]| {
        let of_first = ranges.iter().zip(&arrays[0].stored.shape);
        let mut shared = of_first.filter(|&(_, &len)| len != 1).map(|(range, _)| range.clone());
        let range = |(axis, &len): (usize, &usize)| match len == 1
            || (index == last && Some(axis) == class_axis)
        {
            true => 0..len,
            false => shared.next().expect("the shapes were checked"),
        };
        arrays[index].stored.shape.iter().enumerate().map(range).collect::<Vec<_>>()
    };
    let widest = arrays.iter().map(|array| array.stored.dtype.size()).fold(1, usize::max);
    let most = (BLOCK_BYTES / widest / classes).max(1);

    let mut readers = arrays.iter().map(|array| Reader::new(array)).collect::<Result<Vec<_>>>()?;
    let mut buffers = Vec::new();
    let mut blocks = blocks(&arrays[0].stored.shape, order_of(arrays), most).peekable();
    while let Some(ranges) = blocks.next() {
        let ranges: Vec<_> = (0..arrays.len()).map(|index| part(index, &ranges)).collect();
        // The first block is the largest.
        for (index, array) in arrays.iter().enumerate().skip(buffers.len()) {
            buffers.push(reader::buffer(array, &ranges[index])?);
        }
        let mut views = Vec::new();
        for (index, (reader, buffer)) in readers.iter_mut().zip(&mut buffers).enumerate() {
            reader.read(&ranges[index], buffer)?;
            views.push(reader::view(&arrays[index].stored, &ranges[index], buffer)?);
        }
        visit(&Block { views, arrays, is_last: blocks.peek().is_none(), ranges })?;
    }
    readers.into_iter().try_for_each(Reader::finish)
}

fn order_of(arrays: &[&Array]) -> Order {
    match arrays.iter().filter(|array| array.stored.column_major).count() {
        0 => Order::RowMajor,
        all if all == arrays.len() => Order::ColumnMajor,
        _ => Order::Mixed,
    }
}
