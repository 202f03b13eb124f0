//! Finds embeddings again from noisy copies, by the signs of their elements alone.
//!
//! `cargo run --release --features cuda --example search` uses a GPU if there is one, and else the
//! CPU.

use twinops::{Device, Neighbors, Result, Tensor, hamming_search, pack_bits};

const EMBEDDINGS: usize = 10_000;
const DIMENSIONS: usize = 256;
const K: usize = 3;
/// The embeddings that the queries are noisy copies of.
pub const ORIGINALS: [usize; 4] = [7, 1234, 5000, 9999];

/// The `K` nearest embeddings of each query.
pub fn search(device: &Device) -> Result<Neighbors> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut noise = || rng.f32() - 0.5;
    let embeddings: Vec<f32> = (0..EMBEDDINGS * DIMENSIONS).map(|_| noise()).collect();
    let originals = ORIGINALS.iter().flat_map(|id| &embeddings[id * DIMENSIONS..][..DIMENSIONS]);
    let queries: Vec<f32> = originals.map(|value| value + noise()).collect();
    let embeddings = Tensor::from_vec(embeddings, &[EMBEDDINGS, DIMENSIONS])?;
    let queries = Tensor::from_vec(queries, &[ORIGINALS.len(), DIMENSIONS])?;

    // Packing comes first, as a code is 32 times smaller to copy than its embedding.
    let codes = pack_bits(&embeddings)?.to_device(device)?;
    hamming_search(&codes, pack_bits(&queries)?.to_device(device)?, K)
}

fn main() -> Result<()> {
    let device = Device::best();
    let found = search(&device)?;
    let (ids, distances) = (found.ids.to_vec::<i64>()?, found.distances.to_vec::<i32>()?);

    println!("On {device}, among {EMBEDDINGS} codes of {DIMENSIONS} bits:");
    for ((original, ids), distances) in ORIGINALS.iter().zip(ids.chunks(K)).zip(distances.chunks(K))
    {
        println!("a copy of {original} is nearest to {ids:?}, with {distances:?} bits that differ");
    }
    Ok(())
}
