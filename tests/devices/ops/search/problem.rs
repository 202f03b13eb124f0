//! A search to try, and its answer by sorting every distance.

use crate::layouts::Layout;
use crate::target::Verdict;
use fastrand::Rng;
use twinops::{DType, Device, Result, Tensor, hamming_search};

/// What the codes are like.
#[derive(Clone, Copy, Debug)]
pub enum Data {
    Uniform,
    /// Within a bit of a few codes, so that most distances tie.
    Clustered,
    AllEqual,
    /// Over every distance from the first query. The others are near that one.
    FarToNear,
    NearToFar,
}

impl Data {
    pub const ALL: &[Self] =
        &[Self::Uniform, Self::Clustered, Self::AllEqual, Self::FarToNear, Self::NearToFar];
}

#[derive(Clone, Copy, Debug)]
pub struct Problem {
    pub codes: usize,
    pub queries: usize,
    /// The elements in a code.
    pub len: usize,
    pub k: usize,
    pub dtype: DType,
    pub data: Data,
    /// Of the codes, and of the queries.
    pub layouts: [Layout; 2],
    pub seed: u64,
}

/// The distances and the ids.
pub type Answer = (Vec<i32>, Vec<i64>);

impl Problem {
    /// Of uniform, contiguous bytes.
    pub fn new(codes: usize, queries: usize, len: usize, k: usize) -> Self {
        let (dtype, data, layouts) = (DType::U8, Data::Uniform, [Layout::Contiguous; 2]);
        Self { codes, queries, len, k, dtype, data, layouts, seed: 0 }
    }

    pub fn check(self, device: &Device) -> Verdict {
        let inputs = self.inputs();
        self.compare(&self.search(&inputs, device)?, &self.sort(&inputs))
    }

    /// For a problem that is too large to sort.
    pub fn check_against_twin(self, device: &Device) -> Verdict {
        let inputs = self.inputs();
        self.compare(&self.search(&inputs, device)?, &self.search(&inputs, &Device::cpu())?)
    }

    fn code_bytes(self) -> usize {
        self.len * self.dtype.size()
    }

    /// The bytes of the codes, and of the queries.
    fn inputs(self) -> [Vec<u8>; 2] {
        let (mut rng, bytes) = (Rng::with_seed(self.seed), self.code_bytes());
        let [mut codes, mut queries, mut centres] =
            [self.codes, self.queries, 3].map(|rows| vec![0; rows * bytes]);
        [&mut codes, &mut queries, &mut centres].into_iter().for_each(|rows| rng.fill(rows));
        if bytes == 0 || matches!(self.data, Data::Uniform) {
            return [codes, queries];
        }
        let flip_one = |row: &mut [u8], rng: &mut Rng| row[rng.usize(..bytes)] ^= 1 << rng.u8(..8);
        for (number, query) in queries.chunks_mut(bytes).enumerate() {
            query.copy_from_slice(&centres[..bytes]);
            (0..number % 16).for_each(|_| flip_one(query, &mut rng));
        }
        for (id, code) in codes.chunks_mut(bytes).enumerate() {
            let rank = match self.data {
                Data::FarToNear => self.codes - 1 - id,
                Data::NearToFar => id,
                _ => 0,
            };
            let distance = rank * 8 * bytes / (self.codes - 1).max(1);
            code.copy_from_slice(&centres[..bytes]);
            code[..distance / 8].iter_mut().for_each(|byte| *byte = !*byte);
            if let Some(byte) = code.get_mut(distance / 8) {
                *byte ^= (1 << (distance % 8)) - 1;
            }
            if matches!(self.data, Data::Clustered) {
                code.copy_from_slice(&centres[rng.usize(..3) * bytes..][..bytes]);
                flip_one(code, &mut rng);
            }
        }
        [codes, queries]
    }

    fn search(self, [codes, queries]: &[Vec<u8>; 2], device: &Device) -> Result<Answer> {
        let lay_out = |bytes, rows, layout: Layout| {
            layout.apply(&Tensor::from_bytes(bytes, self.dtype, &[rows, self.len])?, device)
        };
        let mut codes = lay_out(codes, self.codes, self.layouts[0])?;
        let mut queries = lay_out(queries, self.queries, self.layouts[1])?;
        let found = hamming_search(codes.view()?, queries.view()?, self.k)?;
        assert_eq!([found.distances.shape(), found.ids.shape()], [[self.queries, self.k]; 2]);
        Ok((found.distances.to_vec()?, found.ids.to_vec()?))
    }

    fn sort(self, [codes, queries]: &[Vec<u8>; 2]) -> Answer {
        let bytes = self.code_bytes();
        let nearest = |query: usize| {
            let distance = |id: usize| {
                let (code, query) = (&codes[id * bytes..], &queries[query * bytes..]);
                (0..bytes).fold(0, |sum, at| sum + (code[at] ^ query[at]).count_ones() as i32)
            };
            let mut all: Vec<_> = (0..self.codes).map(|id| (distance(id), id as i64)).collect();
            all.sort_unstable();
            all.resize(self.k, (i32::MAX, -1));
            all
        };
        (0..self.queries).flat_map(nearest).unzip()
    }

    fn compare(self, found: &Answer, expected: &Answer) -> Verdict {
        for at in 0..self.queries * self.k {
            let [found, expected] = [found, expected].map(|answer| (answer.0[at], answer.1[at]));
            let (query, place) = (at / self.k, at % self.k);
            assert_eq!(found, expected, "(distance, id) {place} of query {query} in {self:?}");
        }
        Ok(())
    }
}
