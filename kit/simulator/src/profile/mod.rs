//! What a kernel's memory accesses would cost on a card, by source line.

mod costs;
mod recorder;
mod requests;
mod table;

pub(crate) use recorder::Recorder;

/// What the memory accesses of simulated kernels would cost on a card. It prints as a table.
///
/// The unit is the *request*: one warp's execution of one load, store or atomic. The simulator runs
/// lanes one at a time, and groups their accesses afterwards, from one barrier to the next. The
/// accesses that a warp's lanes all make equally often, and in the same order, are taken to be made
/// in step. Between two of those, each lane's `n`-th execution of an access is in the same request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    rows: Vec<ProfileRow>,
}

/// The requests of one source line in one kernel, summed over its launches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProfileRow {
    /// The kernel's name.
    pub kernel: &'static str,
    /// The source file, as `file!()` gives it.
    pub file: &'static str,
    /// The line, from 1.
    pub line: u32,
    /// The requests to global memory.
    pub global_requests: u64,
    /// The aligned runs of 32 bytes that each of those touches. No cache is modelled.
    pub sectors: u64,
    /// The requests to shared memory.
    pub shared_requests: u64,
    /// The extra passes that those take because lanes want different words of one bank.
    pub bank_conflicts: u64,
    /// The lanes whose atomic has the address of a lower lane's in the same request.
    pub atomic_collisions: u64,
    /// The lanes that take no part, out of 32 for each request.
    pub idle_lanes: u64,
}

impl Profile {
    /// A row for each line that accessed memory, sorted by kernel, file and line.
    pub fn rows(&self) -> &[ProfileRow] {
        &self.rows
    }

    pub(crate) fn add(&mut self, row: &ProfileRow) {
        match self.rows.binary_search_by_key(&row.place(), ProfileRow::place) {
            Ok(index) => self.rows[index].add(row),
            Err(index) => self.rows.insert(index, *row),
        }
    }
}

impl ProfileRow {
    /// The mean for a request to global memory, or `None` if the line made none. It is 4 for
    /// neighbouring aligned `f32`s, and 32 for scattered ones.
    pub fn sectors_per_request(&self) -> Option<f64> {
        (self.global_requests > 0).then(|| self.sectors as f64 / self.global_requests as f64)
    }

    fn place(&self) -> (&'static str, &'static str, u32) {
        (self.kernel, self.file, self.line)
    }

    fn add(&mut self, other: &Self) {
        self.global_requests += other.global_requests;
        self.sectors += other.sectors;
        self.shared_requests += other.shared_requests;
        self.bank_conflicts += other.bank_conflicts;
        self.atomic_collisions += other.atomic_collisions;
        self.idle_lanes += other.idle_lanes;
    }
}
