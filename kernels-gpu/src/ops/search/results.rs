//! From keys to the results of a search.

use super::Stage;
use super::measure::Measure;
use super::sink::Packing;
use twinops_device::{Global, kernels, thread};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Results {
    /// `i32` distances, or `f64` similarities.
    pub values: Global<u8>,
    pub ids: Global<i64>,
    /// The id of row 0.
    pub first_id: i64,
    /// Whether each id comes after its query's, which has the same numbering.
    pub are_pairs: bool,
}

impl Results {
    /// # Safety
    /// The stage must be valid and the key one of its query's. The place must exist and be this thread's.
    #[inline]
    pub(super) unsafe fn write(&self, stage: &Stage, place: u64, query: u32, key: Option<u64>) {
        let row = key.map(|key| stage.keys.row(key));
        let id = row.map_or(-1, |row| self.first_id + row as i64);
        // SAFETY: the caller's contract.
        unsafe {
            match stage.measure {
                Measure::Hamming => self
                    .values
                    .cast()
                    .add(place)
                    .store(key.map_or(i32::MAX, |key| stage.keys.distance(key))),
                Measure::Tanimoto => {
                    let similarity = row.map_or(f64::NEG_INFINITY, |row| {
                        stage.compare(query, [row])[0].similarity()
                    });
                    self.values.cast().add(place).store(similarity);
                }
            }
            if self.are_pairs {
                self.ids.add(2 * place).store(self.first_id + i64::from(query));
            }
            self.ids.add(if self.are_pairs { 2 * place + 1 } else { place }).store(id);
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct UnpackArgs {
    pub stage: Stage,
    pub packing: Packing,
    /// The stage's matches, sorted.
    pub words: Global<u64>,
    pub len: u64,
    /// The results of earlier stages.
    pub earlier: u64,
    pub results: Results,
    /// Null, or for each query where its results end.
    pub ends: Global<u64>,
}

/// # Safety
/// The stage must be valid, and the results have room for its matches.
unsafe fn unpack(
    &UnpackArgs { ref stage, packing, words, len, earlier, results, ends }: &UnpackArgs,
) {
    let (mut index, queries) =
        (u64::from(thread::index_1d()), if ends.address() == 0 { 0 } else { stage.queries.count });
    while index < len.max(queries) {
        // SAFETY: the caller's contract, and each result and end is one thread's.
        unsafe {
            if index < len {
                let (query, key) = packing.unpack(words.add(index).load());
                results.write(stage, earlier + index, query, Some(key));
            }
            if index < queries {
                ends.add(index).store(
                    earlier
                        + packing.count_before(index as u32 + 1, len, |at| words.add(at).load()),
                );
            }
        }
        index += u64::from(thread::num_threads_1d());
    }
}

kernels! {
    UnpackArgs, threads = 256, resident = 3;
    search_unpack = unpack;
}
