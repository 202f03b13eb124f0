//! Writing .safetensors files. The crate's own writers want all the bytes at once.

use super::value::chunks;
use anyhow::Result;
use safetensors::tensor::{Metadata, TensorInfo};
use std::cmp::Reverse;
use std::io::Write;
use twinops::View;

pub fn write(tensors: &[(String, View)], file: &mut impl Write) -> Result<()> {
    // With the widest dtype first, each tensor is aligned.
    let mut tensors: Vec<_> = tensors.iter().collect();
    tensors.sort_by_key(|(_, tensor)| Reverse(tensor.dtype().size()));
    let (mut entries, mut end) = (Vec::new(), 0);
    for (name, tensor) in &tensors {
        let dtype = serde_json::from_value(tensor.dtype().name().to_uppercase().into())?;
        let data_offsets = (end, end + tensor.len() * tensor.dtype().size());
        entries
            .push((name.clone(), TensorInfo { dtype, shape: tensor.shape().into(), data_offsets }));
        end = data_offsets.1;
    }
    let mut header = serde_json::to_vec(&Metadata::new(None, entries)?)?;
    header.resize(header.len().next_multiple_of(8), b' ');
    file.write_all(&(header.len() as u64).to_le_bytes())?;
    file.write_all(&header)?;
    for (_, tensor) in tensors {
        for chunk in chunks(tensor)? {
            file.write_all(&chunk?.to_bytes()?)?;
        }
    }
    Ok(())
}
