//! Every atomic on every type, in both memories.

use crate::Args;
use twinops_device::{kernels, shared, thread};

/// What each step finds in a place, which is what the step before left there.
macro_rules! integer_steps {
    ($place:expr, $int:ty) => {{
        let place = $place.cast::<$int>();
        place.store(5);
        place.atomic_add(2);
        [
            place.fetch_add(3),
            place.fetch_min(!1),
            place.swap(10),
            place.fetch_max(!1),
            place.swap(0b1100),
            place.fetch_and(0b0110),
            place.fetch_or(0b0101),
            place.fetch_xor(0b0011),
            place.compare_exchange(7, 1).unwrap_or_else(|old| old + 100),
            place.compare_exchange(6, 9).unwrap_or_else(|old| old + 100),
            place.load(),
        ]
        .map(|found| found as u64)
    }};
}

macro_rules! float_steps {
    ($place:expr, $float:ty) => {{
        let (place, tiny) = ($place.cast::<$float>(), <$float>::from_bits(1));
        place.store(1.5);
        place.atomic_add(0.25);
        [
            place.fetch_add(-4.0),
            place.swap(0.0),
            place.compare_exchange(-0.0, 1.0).unwrap_or(9.0),
            place.compare_exchange(0.0, tiny).unwrap_or(9.0),
            place.fetch_add(tiny),
            place.load(),
        ]
        .map(|found| found.to_bits() as u64)
    }};
}

/// Thread `i` of six takes the `i`th type.
macro_rules! steps {
    ($args:ident, $places:expr) => {{
        let place = $places.add(thread::index());
        match thread::index() {
            0 => $args.write(integer_steps!(place, u32)),
            1 => $args.write(integer_steps!(place, i32)),
            2 => $args.write(integer_steps!(place, u64)),
            3 => $args.write(integer_steps!(place, i64)),
            4 => $args.write(float_steps!(place, f32)),
            _ => $args.write(float_steps!(place, f64)),
        }
    }};
}

unsafe fn step_in_global(args: &Args) {
    steps!(args, args.words);
}

unsafe fn step_in_shared(args: &Args) {
    steps!(args, shared![u64; 6]);
}

/// Every thread adds a half to word 0, and one to word 1 by a loop of compare-and-swap.
unsafe fn contend(args: &Args) {
    args.words.cast::<f32>().atomic_add(0.5);
    let mut seen = 0;
    while let Err(found) = args.words.add(1u32).compare_exchange(seen, seen + 1) {
        seen = found;
    }
}

kernels! {
    Args, threads = 256, resident = 1;
    global_atomics = step_in_global;
    shared_atomics = step_in_shared;
    contention = contend;
}
