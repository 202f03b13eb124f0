//! Writing NumPy's .npy files.

use super::terminal::note;
use super::value::chunks;
use crate::npy_types::code_of;
use anyhow::{Context, Result};
use npyz::{WriteOptions, WriterBuilder};
use std::io::Write;
use twinops::{DType, Tensor};

/// Writes a contiguous tensor from any device. `bf16`, which the format lacks, is widened to `f32`.
pub fn write(tensor: &Tensor, file: &mut impl Write) -> Result<()> {
    let widens = tensor.dtype() == DType::BF16;
    let dtype = if widens { DType::F32 } else { tensor.dtype() };
    let code = code_of(dtype).with_context(|| format!(".npy has no {dtype}"))?;
    let byte_order = if dtype.size() == 1 { '|' } else { '<' };
    let shape: Vec<_> = tensor.shape().iter().map(|&len| len as u64).collect();
    WriteOptions::new_header_only()
        .dtype(npyz::DType::Plain(format!("{byte_order}{code}").parse()?))
        .shape(&shape)
        .writer(&mut *file)
        .write_header_only()?;

    for chunk in chunks(tensor)? {
        let mut bytes = chunk?.to_bytes()?;
        if widens {
            bytes = bytes.chunks_exact(2).flat_map(|upper| [0, 0, upper[0], upper[1]]).collect();
        }
        file.write_all(&bytes)?;
    }
    if widens {
        note(".npy has no bf16, so the same values are saved as f32");
    }
    Ok(())
}
