//! `twinops search`

use super::codes::{Codes, with_limit};
use crate::device::DeviceOption;
use crate::input;
use crate::limits::MAX_CANDIDATES;
use crate::output::OutputOption;
use crate::progress;
use crate::report::{Found, Kind};
use crate::work::Work;
use anyhow::{Result, ensure};
use std::ffi::OsString;
use twinops::{
    DType, Device, SearchOptions, Tensor, VectorMetric, astype, hamming_range_search,
    hamming_search_with, rescore, tanimoto_range_search, tanimoto_search,
};

/// Of the codes at a time, on the CPU and on a GPU.
const PART_BYTES: [usize; 2] = [32 << 20, 256 << 20];

/// Find the nearest codes to each query, by Hamming distance or Tanimoto similarity
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Search {
    /// A code in each row: ints of packed bits, or floats or bools that give a bit each (1 if
    /// above zero); or a list of hashes. The ids of several files run on
    #[arg(required = true)]
    codes: Vec<OsString>,
    /// Likewise, or a single code
    queries: OsString,
    /// How many to find for each query
    #[arg(short, default_value_t = 10, allow_negative_numbers = true)]
    k: usize,
    /// Find all that differ in up to this many bits
    #[arg(long, value_name = "D", conflicts_with_all = ["k", "tanimoto", "at_least"], allow_negative_numbers = true)]
    within: Option<usize>,
    /// Rank by Tanimoto similarity
    #[arg(long)]
    tanimoto: bool,
    /// Find all with at least this Tanimoto similarity
    #[arg(long, value_name = "S", conflicts_with = "k", allow_negative_numbers = true)]
    at_least: Option<f64>,
    /// Fail if there are more matches than this
    #[arg(long, value_name = "N", default_value_t = 100_000_000)]
    max_matches: usize,
    /// Search only the codes at which this input is not zero
    #[arg(long, value_name = "FILE")]
    allowed: Option<OsString>,
    /// The inputs are embeddings: shortlist FACTOR times k by their signs, and rank those by their values
    #[arg(long, value_name = "FACTOR", conflicts_with_all = ["within", "tanimoto", "at_least"])]
    rescore: Option<usize>,
    /// What --rescore ranks by: dot, cosine or l2
    #[arg(long, default_value = "dot", requires = "rescore")]
    metric: VectorMetric,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    device: DeviceOption,
}

/// The inputs, on their way through a device.
struct Job<'a> {
    tables: &'a [Codes],
    queries: &'a Tensor,
    allowed: Option<Tensor>,
    max_matches: usize,
}

impl Search {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        if let Some(factor) = self.rescore {
            ensure!(
                (1..=MAX_CANDIDATES).contains(&factor.saturating_mul(self.k)),
                "--rescore {factor} times -k {} must be from 1 to {MAX_CANDIDATES} candidates",
                self.k
            );
        }
        let are_embeddings = self.rescore.is_some();
        let tables = self
            .codes
            .iter()
            .map(|file| Codes::table(file, are_embeddings))
            .collect::<Result<Vec<_>>>()?;
        let queries = Codes::queries(&self.queries, &tables[0], are_embeddings)?;
        Codes::check_bases(tables.iter().chain([&queries]))?;
        let loaded = queries.array.load()?;
        let (count, bytes) = (
            tables.iter().map(|it| it.shape[0]).sum::<usize>(),
            tables.iter().map(|it| it.array.stored.bytes()).sum(),
        );
        let work = Work::search((count * queries.bits() / 8) as u64, queries.shape[0]);
        let device = self.device.open_for(work.moving(bytes))?;
        let allowed = self.mask(count)?;
        let mut found = queries.packed(&loaded.view()?, &device, |packed| {
            tables.iter().try_for_each(|table| table.check_alike(&queries))?;
            self.find(&Job {
                tables: &tables,
                queries: packed,
                allowed,
                max_matches: self.max_matches,
            })
        })?;
        if are_embeddings {
            found = self.rescored(&found, &tables, &*queries.rows(&loaded.view()?)?)?;
        }
        self.output.deliver(&found)
    }

    fn mask(&self, count: usize) -> Result<Option<Tensor>> {
        let Some(mask) = self.allowed.as_deref().map(input::array).transpose()? else {
            return Ok(None);
        };
        ensure!(
            mask.stored.shape == [count],
            "{} is {}, but there are {count} codes",
            mask.name,
            mask.stored
        );
        Ok(Some(astype(mask.load()?.view()?, DType::Bool)?))
    }

    fn find(&self, job: &Job) -> Result<Found> {
        let (queries, k) = (job.queries, self.k.saturating_mul(self.rescore.unwrap_or(1)));
        let found = |kind, limits, values, ids| Found {
            kind,
            device: queries.device().clone(),
            limits,
            values,
            ids,
        };
        Ok(match (self.within, self.at_least) {
            (Some(distance), _) => {
                let search = |codes: &Tensor, options: SearchOptions| {
                    hamming_range_search(codes, queries, distance, options)
                };
                let all =
                    job.in_parts(search, twinops::Matches::merge, |so_far| so_far.ids.len())?;
                found(Kind::Distance, Some(all.limits), all.distances, all.ids)
            }
            (_, Some(similarity)) => {
                let search = |codes: &Tensor, options: SearchOptions| {
                    tanimoto_range_search(codes, queries, similarity, options)
                };
                let all = job
                    .in_parts(search, twinops::SimilarMatches::merge, |so_far| so_far.ids.len())?;
                found(Kind::Similarity, Some(all.limits), all.similarities, all.ids)
            }
            _ if self.tanimoto => {
                let best = job.in_parts(
                    |codes, options| tanimoto_search(codes, queries, k, options),
                    twinops::SimilarNeighbors::merge,
                    |_| 0,
                )?;
                found(Kind::Similarity, None, best.similarities, best.ids)
            }
            _ => {
                let best = job.in_parts(
                    |codes, options| hamming_search_with(codes, queries, k, options),
                    twinops::Neighbors::merge,
                    |_| 0,
                )?;
                found(Kind::Distance, None, best.distances, best.ids)
            }
        })
    }

    /// The vectors are read where they lie in their files.
    fn rescored(&self, shortlists: &Found, tables: &[Codes], queries: &Tensor) -> Result<Found> {
        let single =
            |x: &Tensor| (x.dtype() == DType::F64).then(|| astype(x, DType::F32)).transpose();
        let (listed, narrowed, mut first) = (shortlists.ids.to_vec::<i64>()?, single(queries)?, 0);
        let mut rows = vec![Vec::new(); queries.shape()[0]];
        for table in tables {
            let (loaded, own) = (table.array.load()?, first..first + table.shape[0] as i64);
            let ids =
                listed.iter().map(|id| if own.contains(id) { id - first } else { -1 }).collect();
            let (vectors, ids) = (loaded.view()?, Tensor::from_vec(ids, shortlists.ids.shape())?);
            let best = rescore(
                single(&vectors)?.as_ref().unwrap_or(&vectors),
                narrowed.as_ref().unwrap_or(queries),
                ids,
                self.k,
                self.metric,
            )?;
            let entries = best.scores.to_vec::<f32>()?.into_iter().zip(best.ids.to_vec::<i64>()?);
            for (at, (score, id)) in entries.enumerate() {
                rows[at / self.k].push((score, if id < 0 { id } else { id + first }));
            }
            first = own.end;
        }
        let sign = if self.metric == VectorMetric::L2 { 1.0 } else { -1.0 };
        let best = rows.into_iter().flat_map(|mut row| {
            // Stable, so that ties keep the order of their ids.
            let class = |&(score, id): &(f32, i64)| (id < 0, score.is_nan());
            row.sort_by(|a, b| class(a).cmp(&class(b)).then((sign * a.0).total_cmp(&(sign * b.0))));
            row.into_iter().take(self.k)
        });
        let ((scores, ids), shape) =
            (best.unzip::<_, _, Vec<_>, Vec<_>>(), [queries.shape()[0], self.k]);
        let (values, ids) = (Tensor::from_vec(scores, &shape)?, Tensor::from_vec(ids, &shape)?);
        Ok(Found {
            kind: Kind::Score,
            device: shortlists.device.clone(),
            limits: None,
            values,
            ids,
        })
    }
}

impl Job<'_> {
    /// Searches the codes a part at a time. `matches` says how many of a result count against the limit.
    fn in_parts<R>(
        &self,
        search: impl Fn(&Tensor, SearchOptions) -> twinops::Result<R>,
        merge: fn(&R, &R) -> twinops::Result<R>,
        matches: fn(&R) -> usize,
    ) -> Result<R> {
        let device: &Device = self.queries.device();
        let progress = progress::bar(
            "searching",
            self.tables.iter().map(|table| table.array.stored.bytes()).sum(),
        );
        let (mut so_far, mut earlier) = (None::<R>, 0);
        for table in self.tables {
            table.array.for_each_part(
                PART_BYTES[usize::from(!device.is_cpu())],
                |first, part| {
                    let ids = earlier + first..earlier + first + part.shape()[0];
                    let mask = self
                        .allowed
                        .as_ref()
                        .map(|mask| mask.slice(0, ids.clone(), 1)?.to_device(device))
                        .transpose()?;
                    let options = SearchOptions::new()
                        .first_id(ids.start as u64)
                        .max_matches(self.max_matches - so_far.as_ref().map_or(0, matches));
                    let found = table.packed(part, device, |codes| {
                        search(codes, mask.iter().fold(options, SearchOptions::allowed))
                            .map_err(|error| with_limit(error, self.max_matches))
                    })?;
                    so_far = Some(match &so_far {
                        Some(so_far) => merge(so_far, &found)?,
                        None => found,
                    });
                    progress.inc((part.len() * part.dtype().size()) as u64);
                    Ok(())
                },
            )?;
            earlier += table.shape[0];
        }
        Ok(so_far.expect("every table has a part"))
    }
}
