//! Named tensors in .safetensors files.

use super::array::{Array, Storage, Stored};
use super::bundle::{Bundle, Entry};
use super::fp8::Fp8;
use crate::output::terminal::one_line;
use anyhow::{Context, Result, anyhow, ensure};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use twinops::DType;

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

pub fn open(path: &Path) -> Result<Bundle> {
    let (data_start, metadata) = read_header(File::open(path)?)
        .map_err(|error| anyhow!("truncated, corrupt or not safetensors: {}", one_line(error)))?;
    let entry = |(name, info): (String, &TensorInfo)| {
        let fp8 = fp8_of(info.dtype);
        let array = fp8
            .map_or_else(|| dtype_of(info.dtype), |_| Some(DType::F32))
            .with_context(|| {
                format!("the tensor {name:?} is {}, which is not supported", info.dtype)
            })
            .and_then(|dtype| {
                let offset = data_start + info.data_offsets.0 as u64;
                let stored = Stored { offset, fp8, ..Stored::plain(dtype, info.shape.clone()) };
                Array::new(path, Some(&name), stored, Storage::Plain)
            });
        let summary = format!("{} {:?}", info.dtype.to_string().to_lowercase(), info.shape);
        Entry { name, summary, array }
    };
    Ok(Bundle::new(metadata.tensors().into_iter().map(entry).collect()))
}

/// Where the data starts, and the header. The crate's own reader wants the whole file in memory.
fn read_header(mut file: File) -> Result<(u64, Metadata)> {
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let (header_bytes, size) = (u64::from_le_bytes(length), file.metadata()?.len());
    ensure!(header_bytes <= MAX_HEADER_BYTES, "header too large: {header_bytes} bytes");
    let metadata: Metadata = serde_json::from_reader(BufReader::new(file.take(header_bytes)))?;
    let data_start = length.len() as u64 + header_bytes;
    let (promised, held) = (metadata.data_len() as u64, size.saturating_sub(data_start));
    ensure!(promised == held, "the header promises {promised} bytes, but {held} follow");
    Ok((data_start, metadata))
}

fn dtype_of(dtype: Dtype) -> Option<DType> {
    // The format's names are the library's, in capitals.
    let name = dtype.to_string();
    DType::ALL.iter().copied().find(|dtype| dtype.name().eq_ignore_ascii_case(&name))
}

fn fp8_of(dtype: Dtype) -> Option<Fp8> {
    match dtype {
        Dtype::F8_E4M3 => Some(Fp8::E4M3),
        Dtype::F8_E5M2 => Some(Fp8::E5M2),
        Dtype::F8_E4M3FNUZ => Some(Fp8::E4M3Fnuz),
        Dtype::F8_E5M2FNUZ => Some(Fp8::E5M2Fnuz),
        Dtype::F8_E8M0 => Some(Fp8::E8M0),
        _ => None,
    }
}
