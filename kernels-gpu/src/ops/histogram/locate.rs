//! Finding a sample's cell by [`Ruler`]s.

use super::ruler::{Ruler, Rulers};
use crate::dtype::DType;
use crate::index::{MAX_RANK, for_each_axis};
use crate::keys::Order;
use crate::number::Number;
use crate::pack::with_constant_dtype;
use crate::tally::located::{Inputs, Locator, NOWHERE, RESERVED_BYTES, TallyArgs, tally};
use crate::tally::weights::{Narrow, Ones, Wide};
use core::array::from_fn;
use core::marker::PhantomData;
use twinops_device::{Global, Shared, kernels, opaque, thread};

/// The cells of a slice: its bins, and then perhaps one for each kind of outlier.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Slicing {
    pub pitch: u64,
    pub has_outliers: bool,
}

impl Slicing {
    #[inline(always)]
    pub fn cell(&self, slice: u32, within: Option<u64>) -> u64 {
        within.map_or(NOWHERE, |within| u64::from(slice) * self.pitch + within)
    }
}

/// One ruler in shared memory, with keys of `K`. Its marks go on to a power of two. If they are searched,
/// a gap follows every 32 of them, so that the marks of each step are in different banks.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Staged<K> {
    rulers: Rulers,
    /// Its place in shared memory.
    offset: u32,
    /// Half of that power of two.
    first_step: u32,
    keys: PhantomData<K>,
}

impl<K: Number + Ord> Staged<K> {
    const MARKS_OFFSET: u32 = (size_of::<Ruler>() + size_of::<[f32; 2]>()) as u32;

    /// The ruler comes after `earlier` bytes of others.
    pub fn new(rulers: Rulers, earlier: usize) -> Self {
        let first_step = rulers.bins.next_power_of_two() / 2;
        Self { rulers, offset: RESERVED_BYTES + earlier as u32, first_step, keys: PhantomData }
    }

    pub fn bytes(bins: u32) -> usize {
        let marks = bins.next_power_of_two() as usize + 1;
        (Self::MARKS_OFFSET as usize + (marks + marks / 32) * size_of::<K>()).next_multiple_of(16)
    }

    #[inline]
    fn as_usual(&self) -> Option<Self> {
        let dtype = if size_of::<K>() == 4 { DType::F32 } else { DType::F64 };
        (self.rulers.dtype == dtype)
            .then_some(Self { rulers: Rulers { dtype, ..self.rulers }, ..*self })
    }

    #[inline]
    fn spread(index: u32) -> u32 {
        index + index / 32
    }

    #[inline]
    fn mark(&self, spread: u32) -> Shared<K> {
        Shared::base().byte_add(self.offset + Self::MARKS_OFFSET).add(spread)
    }

    /// The ruler's origin and scale as a guess takes them, which spares each pack two conversions.
    #[inline]
    fn narrowed(&self) -> Shared<[f32; 2]> {
        Shared::base().byte_add(self.offset + size_of::<Ruler>() as u32)
    }

    #[inline]
    unsafe fn prepare(&self) {
        let (words, bins) = (self.rulers.first, self.rulers.bins);
        // SAFETY: the locator's contract.
        unsafe {
            let ruler = self.rulers.load(0);
            let is_even = ruler.is_even();
            if thread::thread_idx_x() == 0 {
                self.narrowed().store([ruler.origin as f32, ruler.bins_per_unit as f32]);
            }
            for index in thread::block_stride((2 * self.first_step).max(1) + 1) {
                let mark = if index <= bins {
                    words.add(Ruler::WORDS + u64::from(index)).load()
                } else {
                    u64::MAX
                };
                self.mark(if is_even { index } else { Self::spread(index) })
                    .store(K::from_bits(mark));
            }
            for word in thread::block_stride(Ruler::WORDS as u32) {
                Shared::<u64>::base().byte_add(self.offset).add(word).store(words.add(word).load());
            }
        }
    }

    /// The bins of an operand's elements. With `has_outliers`, each kind has one after the others.
    #[inline]
    unsafe fn bins<const N: usize>(
        &self,
        inputs: &Inputs,
        operand: usize,
        has_outliers: bool,
    ) -> [Option<u32>; N] {
        let Rulers { bins, dtype, .. } = self.rulers;
        // SAFETY: the locator's contract. A guess is at most `bins`, and a search stays below the power.
        unsafe {
            let ruler = Shared::<Ruler>::base().byte_add(self.offset).load();
            let [origin, bins_per_unit] = self.narrowed().load().map(f64::from);
            let origin = if dtype == DType::F32 { origin } else { ruler.origin };
            let ruler = Ruler { origin, bins_per_unit, ..ruler };
            let key = |dtype, bits| K::from_bits(Order::key_of(dtype, bits));
            let (keys, found): ([K; N], [u32; N]) = if ruler.is_even() {
                let both = |dtype, bits| (key(dtype, bits), ruler.guess(bins, dtype, bits));
                let both: [_; N] = Self::decode(inputs, operand, dtype, both);
                let beside = |(key, guess)| Ruler::beside(guess, key, self.mark(guess).load());
                (both.map(|(key, _)| key), both.map(beside))
            } else {
                let keys: [K; N] = Self::decode(inputs, operand, dtype, key);
                let (mut places, mut step) = ([self.mark(0); N], self.first_step);
                while step > 0 {
                    (0..N).for_each(|i| {
                        let probe = places[i].add(Self::spread(step));
                        places[i] = if keys[i] >= probe.load() { probe } else { places[i] };
                    });
                    step /= 2;
                }
                let spread = places.map(|place| place.offset_from(self.mark(0)));
                (keys, spread.map(|spread| spread - spread / 33))
            };
            let settled: [_; N] = from_fn(|i| ruler.settle(keys[i], found[i]));
            if has_outliers && (0..N).fold(false, |any, i| any | settled[i].is_none()) {
                return from_fn(|i| {
                    settled[i].or(Some(bins + ruler.outlier_kind(dtype, keys[i].to_bits())))
                });
            }
            settled
        }
    }

    #[inline]
    fn decode<const N: usize, V>(
        inputs: &Inputs,
        operand: usize,
        dtype: DType,
        value: impl Fn(DType, u64) -> V,
    ) -> [V; N] {
        match size_of::<K>() {
            4 => inputs.decode::<N, 4, V>(operand, dtype, value),
            _ => inputs.decode::<N, 8, V>(operand, dtype, |dtype, bits| {
                value(if dtype.size() == 8 { dtype } else { DType::U64 }, bits)
            }),
        }
    }
}

/// One coordinate, whose ruler all slices share. It has 8 bytes if and only if `K` has.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct OnLine<K> {
    pub ruler: Staged<K>,
    pub slicing: Slicing,
}

impl<K: Number + Ord> Locator for OnLine<K> {
    const OPERANDS: usize = 1;
    const WIDEST: usize = size_of::<K>();
    const HAS_SLICES: bool = true;
    const IS_SLOW: bool = size_of::<K>() == 4;

    #[inline]
    fn size(&self, _: usize) -> u32 {
        if Self::WIDEST == 8 { 8 } else { self.ruler.rulers.dtype.size() as u32 }
    }

    #[inline]
    fn as_usual(&self) -> Option<Self> {
        self.ruler.as_usual().map(|ruler| Self { ruler, ..*self })
    }

    #[inline]
    unsafe fn prepare(&self) {
        // SAFETY: the caller's contract.
        unsafe { self.ruler.prepare() }
    }

    #[inline]
    unsafe fn cells<const N: usize>(&self, inputs: &Inputs, _: &mut bool) -> [u64; N] {
        // SAFETY: the caller's contract.
        let bins = unsafe { self.ruler.bins::<N>(inputs, 0, self.slicing.has_outliers) };
        // A ruler that fits shared memory has few bins.
        let slicing = Slicing { pitch: (self.slicing.pitch as u32).into(), ..self.slicing };
        from_fn(|nth| slicing.cell(inputs.slice(nth), bins[nth].map(u64::from)))
    }
}

/// Two coordinates of up to 4 bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct OnPlane(pub [Staged<u32>; 2]);

impl Locator for OnPlane {
    const OPERANDS: usize = 2;
    const WIDEST: usize = 4;

    #[inline]
    fn size(&self, operand: usize) -> u32 {
        self.0[operand].rulers.dtype.size() as u32
    }

    #[inline]
    fn as_usual(&self) -> Option<Self> {
        Some(Self([self.0[0].as_usual()?, self.0[1].as_usual()?]))
    }

    #[inline]
    unsafe fn prepare(&self) {
        // SAFETY: the caller's contract.
        (0..2).for_each(|k| unsafe { self.0[k].prepare() });
    }

    #[inline]
    unsafe fn cells<const N: usize>(&self, inputs: &Inputs, _: &mut bool) -> [u64; N] {
        // SAFETY: the caller's contract.
        let [rows, columns] = [0, 1].map(|k| unsafe { self.0[k].bins::<N>(inputs, k, false) });
        let cell = |(row, column)| u64::from(row * self.0[1].rulers.bins + column);
        from_fn(|nth| rows[nth].zip(columns[nth]).map_or(NOWHERE, cell))
    }
}

/// A coordinate of sample `n` is at `origin + n * stride`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Coordinate {
    pub origin: u64,
    pub stride: i64,
    pub rulers: Rulers,
}

/// Any coordinates and rulers, all read from the device's memory. Operand 0 is the sample's number.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct InSpace {
    pub coordinates: [Coordinate; MAX_RANK],
    pub dimensions: u32,
    pub slicing: Slicing,
}

impl InSpace {
    /// A variable index would copy the arguments to the stack.
    #[inline]
    fn coordinate(&self, wanted: u32) -> Coordinate {
        let mut found = self.coordinates[0];
        for_each_axis::<MAX_RANK>(wanted + 1, |axis| found = self.coordinates[axis]);
        found
    }
}

impl Locator for InSpace {
    const OPERANDS: usize = 0;
    const HAS_SLICES: bool = true;

    #[inline]
    fn size(&self, _: usize) -> u32 {
        0
    }

    #[inline]
    unsafe fn cells<const N: usize>(&self, inputs: &Inputs, _: &mut bool) -> [u64; N] {
        let mut cells = [Some(0); N];
        for dimension in 0..opaque(self.dimensions) {
            let Coordinate { origin, stride, rulers: rulers @ Rulers { bins, dtype, .. } } =
                self.coordinate(dimension);
            let address =
                |nth| origin.wrapping_add(inputs.number(0, nth).wrapping_mul(stride as u64));
            // SAFETY: the caller's contract, and no index of a mark is past `bins`.
            unsafe {
                let bits: [u64; N] =
                    from_fn(|nth| Global::new(address(nth)).load_sized(dtype.size() as u32));
                (0..N).for_each(|nth| {
                    let (ruler, words) =
                        (rulers.load(inputs.slice(nth)), rulers.of_slice(inputs.slice(nth)));
                    let mark = |index: u32| words.add(Ruler::WORDS + u64::from(index)).load();
                    let (key, guess) = with_constant_dtype(dtype, |dtype| {
                        (Order::key_of(dtype, bits[nth]), ruler.guess(bins, dtype, bits[nth]))
                    });
                    let found = if ruler.is_even() {
                        Ruler::beside(guess, key, mark(guess))
                    } else {
                        Ruler::search(bins, [key], mark)[0]
                    };
                    let outlier =
                        || self.slicing.has_outliers.then(|| bins + ruler.outlier_kind(dtype, key));
                    let bin = ruler.settle(key, found).or_else(outlier);
                    cells[nth] = cells[nth]
                        .zip(bin)
                        .map(|(cell, bin)| cell * u64::from(bins) + u64::from(bin));
                });
            }
        }
        from_fn(|nth| self.slicing.cell(inputs.slice(nth), cells[nth]))
    }
}

kernels! {
    TallyArgs<OnLine<u32>>, threads = 1024, resident = 1;
    histogram_on_line_ones = tally::<OnLine<u32>, Ones, 4>;
}

kernels! {
    TallyArgs<OnLine<u32>>, threads = 768, resident = 1;
    histogram_on_line_narrow = tally::<OnLine<u32>, Narrow, 1>;
}

kernels! {
    TallyArgs<OnLine<u32>>, threads = 512, resident = 1;
    histogram_on_line_wide = tally::<OnLine<u32>, Wide, 1>;
}

kernels! {
    TallyArgs<OnLine<u64>>, threads = 768, resident = 1;
    histogram_on_line_64_ones = tally::<OnLine<u64>, Ones, 2>;
    histogram_on_line_64_narrow = tally::<OnLine<u64>, Narrow, 1>;
    histogram_on_line_64_wide = tally::<OnLine<u64>, Wide, 1>;
}

kernels! {
    TallyArgs<OnPlane>, threads = 1024, resident = 1;
    histogram_on_plane = tally::<OnPlane, Ones, 2>;
}

kernels! {
    TallyArgs<InSpace>, threads = 512, resident = 1;
    histogram_in_space_ones = tally::<InSpace, Ones, 1>;
    histogram_in_space_narrow = tally::<InSpace, Narrow, 1>;
    histogram_in_space_wide = tally::<InSpace, Wide, 1>;
}
