//! A bit for each positive element, eight to a byte, the first in the highest bit.

use crate::dtype::DType;
use crate::index::Indexer;
use crate::pack::Pack;
use crate::walk::Share;
use half::{bf16, f16};
use twinops_device::{Global, kernels};

/// The elements that make a byte.
pub const GROUP: usize = u8::BITS as usize;
/// The widest element whose groups fit a [`Pack`].
pub const WIDEST_PACKED: usize = size_of::<Pack>() / GROUP;

/// The bits of a dtype's greatest value. Those of its positive values are all from 1 up to these.
pub const fn greatest_bits(dtype: DType) -> u64 {
    match dtype {
        DType::F16 => f16::INFINITY.to_bits() as u64,
        DType::BF16 => bf16::INFINITY.to_bits() as u64,
        DType::F32 => f32::INFINITY.to_bits() as u64,
        DType::F64 => f64::INFINITY.to_bits(),
        _ => u64::MAX >> (64 - 8 * dtype.size() + dtype.is_signed_int() as usize),
    }
}

/// Whether the element with these `bits`, of any unsigned type, is above zero.
#[inline(always)]
pub fn is_positive<Bits: num_traits::PrimInt + num_traits::WrappingSub>(
    bits: Bits,
    greatest: Bits,
) -> bool {
    bits.wrapping_sub(&Bits::one()) < greatest
}

/// The byte for eight flags of 0 or 1, the first in the lowest byte of `flags`.
#[inline(always)]
pub fn byte_of_flags(flags: u64) -> u8 {
    // Flag `i` lands on bit `63 - i`, and no two terms of the product meet.
    (flags.wrapping_mul(0x8040_2010_0804_0201) >> 56) as u8
}

/// How the elements of a group are loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Load {
    AlignedPack,
    UnalignedPack,
    Singles,
}

/// Each thread turns groups of elements into bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PackBitsArgs {
    /// The first element, and the first byte.
    pub origins: [Global<u8>; 2],
    pub groups: Indexer<2>,
    pub group_count: u32,
    /// Up to [`GROUP`]. Packs need all of those, side by side.
    pub group_len: u32,
    pub load: Load,
    pub element_size: u32,
    pub element_stride: i64,
    /// The dtype's [`greatest_bits`].
    pub greatest: u64,
}

#[inline]
fn byte_of(is_set: impl Fn(usize) -> bool) -> u8 {
    (0..GROUP).fold(0, |byte, i| byte | u32::from(is_set(i)) << (GROUP - 1 - i)) as u8
}

#[inline]
fn byte_of_pack<const SIZE: usize>(pack: Pack, greatest: u32) -> u8 {
    const SIGNS: u32 = 0x8080_8080;
    if SIZE > 1 {
        return byte_of(|i| is_positive(pack.element(i, SIZE) as u32, greatest));
    }
    // One at a time, bytes would be bound by arithmetic.
    let signs = if greatest == u8::MAX.into() { 0 } else { SIGNS };
    let [low, high] = [pack.0[0], pack.0[1]].map(|word| {
        let nonzero = ((word & !SIGNS) + !SIGNS) | word;
        (nonzero & SIGNS & !(word & signs)) >> 7
    });
    byte_of_flags(u64::from(low) | u64::from(high) << 32)
}

/// # Safety
/// As for [`pack`]. `load` may read the group at the address that it is given.
#[inline]
unsafe fn each_group<const UNROLL: usize, Group: Copy>(
    args: &PackBitsArgs,
    load: impl Fn(Global<u8>) -> Group,
    byte: impl Fn(Group) -> u8,
) {
    Share::of_grid().stream::<UNROLL, _>(
        args.group_count,
        |position| {
            let [from, to] = args.groups.offsets(position);
            (load(args.origins[0].byte_offset(from)), to)
        },
        // SAFETY: the caller's contract. Each group has a byte of its own.
        |(group, to)| unsafe { args.origins[1].byte_offset(to).store(byte(group)) },
    );
}

/// # Safety
/// As for [`pack`], with elements of `SIZE` bytes.
#[inline]
unsafe fn packs<const SIZE: usize, const UNROLL: usize>(args: &PackBitsArgs) {
    let byte = |pack| byte_of_pack::<SIZE>(pack, args.greatest as u32);
    // SAFETY: the caller's contract.
    unsafe {
        match args.load {
            Load::AlignedPack => {
                each_group::<UNROLL, _>(args, |at| Pack::load(at, GROUP * SIZE, true), byte);
            }
            _ => each_group::<2, _>(args, |at| Pack::load(at, GROUP * SIZE, false), byte),
        }
    }
}

/// # Safety
/// The arguments must describe groups that can be loaded as they say, and a writable byte for each.
unsafe fn pack(args: &PackBitsArgs) {
    // SAFETY: the caller's contract.
    unsafe {
        // Past the end of a short group, its last element is loaded and not counted.
        let singles = |first: Global<u8>| -> [u64; GROUP] {
            core::array::from_fn(|i| {
                let offset = i64::from((i as u32).min(args.group_len - 1)) * args.element_stride;
                first.byte_offset(offset).load_sized(args.element_size)
            })
        };
        let byte = |elements: [u64; GROUP]| {
            byte_of(|i| is_positive(elements[i], args.greatest))
                & (0xff00u32 >> args.group_len) as u8
        };
        // Each unrolling keeps 64 bytes in flight.
        match (args.load, args.element_size) {
            (Load::Singles, _) => each_group::<1, _>(args, singles, byte),
            (_, 1) => packs::<1, 8>(args),
            (_, 2) => packs::<2, 4>(args),
            _ => packs::<4, 2>(args),
        }
    }
}

kernels! {
    PackBitsArgs, threads = 256, resident = 4;
    pack_bits = pack;
}
