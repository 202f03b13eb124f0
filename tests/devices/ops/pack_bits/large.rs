//! More elements than 32 bits can number.

use crate::large::{LargeTest, Scale, assert_holds};
use crate::target::{Verdict, named};
use twinops::{Device, pack_bits};

pub const TESTS: &[LargeTest] = named![packed_bits];

fn packed_bits(device: &Device, scale: &Scale) -> Verdict {
    let (x, marks) = (scale.marked(device, -1i8, 1)?, scale.marks());
    assert_holds(&pack_bits(&x)?, 0u8, &marks.map(|at| (at / 8, 0x80 >> (at % 8))))?;
    let a_byte_each = pack_bits(x.reshape(&[scale.len(), 1])?)?;
    Ok(assert_holds(&a_byte_each, 0u8, &marks.map(|at| (at, 0x80)))?)
}
