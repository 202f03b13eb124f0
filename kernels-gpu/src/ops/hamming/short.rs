//! The distances from one code to many that are shorter than a vector and lie end to end. A thread
//! reads each of its codes as whole words, and drops the bytes of the next.

use crate::codes::mask_past;
use crate::walk::Share;
use core::array::from_fn;
use twinops_device::{Global, kernels};

pub const UNROLL: usize = 8;
/// The bytes that may be read past a code.
pub const OVERREACH: usize = 3;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ShortArgs {
    pub query: Global<u8>,
    pub codes: Global<u8>,
    pub out: Global<u32>,
    /// In bytes.
    pub out_stride: i64,
    /// Those of a code.
    pub bytes: u32,
    pub count: u32,
}

#[inline]
unsafe fn in_words<const WORDS: usize, const UNROLL: usize>(args: &ShortArgs) {
    let kept = !mask_past(args.bytes, WORDS as u32 - 1);
    // SAFETY: the kernel's contract.
    unsafe {
        let byte = |place: u32| u32::from(args.query.add(place.min(args.bytes - 1)).load());
        let query: [u32; WORDS] =
            from_fn(|word| (0..4).fold(0, |bits, k| bits | byte(4 * word as u32 + k) << (8 * k)));
        Share::of_grid().stream::<UNROLL, _>(
            args.count,
            |row| (row, args.codes.add(row * args.bytes).load_unaligned::<WORDS>()),
            |(row, code)| {
                let differing = |word: usize| {
                    (code[word] ^ query[word]) & if word + 1 < WORDS { u32::MAX } else { kept }
                };
                let distance = (0..WORDS).map(|word| differing(word).count_ones()).sum();
                args.out.byte_offset(i64::from(row) * args.out_stride).store(distance);
            },
        );
    }
}

/// # Safety
/// The arguments must describe tensors on the device, with codes of 1 to 15 bytes. The [`OVERREACH`]
/// after the last code must be readable too.
unsafe fn distances(args: &ShortArgs) {
    // SAFETY: the caller's contract.
    unsafe {
        match args.bytes.div_ceil(4) {
            1 => in_words::<1, UNROLL>(args),
            2 => in_words::<2, UNROLL>(args),
            3 => in_words::<3, { UNROLL / 2 }>(args),
            _ => in_words::<4, { UNROLL / 2 }>(args),
        }
    }
}

kernels! {
    ShortArgs, threads = 256, resident = 5;
    hamming_short = distances;
}
