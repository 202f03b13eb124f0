//! Values that were costly to parse, kept for later passes: in memory while they are few, and then in a
//! nameless temporary file.

use super::array::Pieces;
use anyhow::{Context, Result};
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};
use tempfile::SpooledTempFile;

const MOST_IN_MEMORY: usize = 4 << 20;
const PIECE_BYTES: usize = 1 << 16;
const FAILED: &str = "cannot keep the values in the temporary folder; set TMPDIR to another";

pub struct Spool {
    full_pieces: Mutex<SpooledTempFile>,
    last_piece: Vec<u8>,
    /// How many values there are.
    pub len: usize,
}

impl Default for Spool {
    fn default() -> Self {
        let full_pieces = Mutex::new(SpooledTempFile::new(MOST_IN_MEMORY));
        Self { full_pieces, last_piece: Vec::new(), len: 0 }
    }
}

impl Spool {
    #[inline]
    pub fn push(&mut self, value: i64) -> Result<()> {
        self.len += 1;
        self.last_piece.extend(value.to_le_bytes());
        if self.last_piece.len() == PIECE_BYTES {
            let file = self.full_pieces.get_mut().unwrap_or_else(PoisonError::into_inner);
            file.write_all(&self.last_piece).context(FAILED)?;
            self.last_piece.clear();
        }
        Ok(())
    }

    /// The values, of which the first `provisional` go through `settle`.
    pub fn pieces<'a>(
        &'a self,
        provisional: usize,
        settle: impl Fn(i64) -> i64 + 'a,
    ) -> Pieces<'a> {
        let size = size_of::<i64>();
        let read = move |start: usize| {
            let mut piece = self.piece_at(start).context(FAILED)?;
            let values = piece.as_chunks_mut().0.iter_mut();
            for value in values.take(provisional.saturating_sub(start / size)) {
                *value = settle(i64::from_le_bytes(*value)).to_le_bytes();
            }
            Ok(piece)
        };
        Box::new((0..self.len * size).step_by(PIECE_BYTES).map(read))
    }

    fn piece_at(&self, start: usize) -> Result<Vec<u8>> {
        if start + self.last_piece.len() == self.len * size_of::<i64>() {
            return Ok(self.last_piece.clone());
        }
        let mut file = self.full_pieces.lock().unwrap_or_else(PoisonError::into_inner);
        let mut piece = vec![0; PIECE_BYTES];
        file.seek(SeekFrom::Start(start as u64))?;
        file.read_exact(&mut piece)?;
        Ok(piece)
    }
}
