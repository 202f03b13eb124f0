//! Counts in a large table of which the data uses only some stretches. A block looks at a few samples, and
//! holds the pages that are commonest among them, as 16-bit counters in pairs. All else goes to the table.

use super::clear_shared;
use super::located::{Locator, VisitArgs};
use twinops_device::{Shared, opaque, thread, warp};

pub const PAGE_CELLS: u32 = 1024;
pub const MOST_PAGES: u32 = 512;
/// The shared memory before the pages: each page's votes, and where it is held.
pub const DIRECTORY_BYTES: u32 = 8 * MOST_PAGES;
pub const PAGE_BYTES: u32 = 2 * PAGE_CELLS;
const VOTES_PER_THREAD: u32 = 2;
const NOT_HELD: u32 = 0;

/// The block's shared memory.
#[derive(Clone, Copy)]
struct Pages;

impl Pages {
    #[inline]
    fn votes(page: u32) -> Shared<u32> {
        Shared::base().add(page)
    }

    /// The word at which the page's counters start.
    #[inline]
    fn home(page: u32) -> Shared<u32> {
        Self::votes(MOST_PAGES + page)
    }

    /// The word of a cell and its neighbour, if they are held.
    #[inline]
    unsafe fn word(cell: u32) -> Option<Shared<u32>> {
        // SAFETY: the caller's cell is in the table, and the pages have been chosen.
        let home = unsafe { Self::home(cell / PAGE_CELLS).load() };
        (home != NOT_HELD).then(|| Shared::base().add(home + cell % PAGE_CELLS / 2))
    }

    /// Gives the pages with the most votes their homes. Returns the pair of cells that is commonest in
    /// the warp, such as that of a layer's zeros, since lanes that add to one word take turns.
    #[inline]
    unsafe fn choose<L: Locator>(args: &VisitArgs<L>) -> u32 {
        let (threads, pages) = (thread::block_dim_x(), args.out_len.div_ceil(PAGE_CELLS));
        let mut pair = 0;
        // SAFETY: the kernel's contract. Barriers part the votes from the choice, and that from its use.
        unsafe {
            clear_shared(DIRECTORY_BYTES + args.room * PAGE_BYTES);
            for turn in 0..opaque(VOTES_PER_THREAD) {
                let fraction = (turn * threads + thread::thread_idx_x()).wrapping_mul(0x9e37_79b9);
                let cell = args.cell_at(
                    ((u64::from(fraction) * u64::from(args.walk.elements())) >> 32) as u32,
                );
                if cell < args.out_len.into() {
                    Self::votes(cell as u32 / PAGE_CELLS).atomic_add(1);
                    pair = cell as u32 / 2;
                }
            }
            thread::sync_threads();
            for page in thread::block_stride(pages) {
                let standing = |page| Self::votes(page).load() * MOST_PAGES + page;
                let own = standing(page);
                if own >= MOST_PAGES {
                    let rank: u32 = (0..pages).map(|other| u32::from(standing(other) > own)).sum();
                    if rank < args.room {
                        Self::home(page).store((DIRECTORY_BYTES + rank * PAGE_BYTES) / 4);
                    }
                }
            }
            thread::sync_threads();
            let lanes = warp::warp_match_any(u32::MAX, pair).count_ones();
            warp::reduce(lanes << 24 | pair, u32::max) % (1 << 24)
        }
    }
}

/// Adds the samples to the counts in `out`. The `room` is in pages.
///
/// # Safety
/// As for [`VisitArgs::for_each_cell`]. `out` must have an even number of cells, in up to [`MOST_PAGES`],
/// and a block have the shared memory of the directory and the room.
pub unsafe fn paged<L: Locator>(args: &VisitArgs<L>) {
    // SAFETY: the caller's contract, and each cell is checked. A barrier parts the counting from the reading.
    unsafe {
        let add = |cell: u32, amount: u64| args.out.add(cell).atomic_add(amount);
        let (favourite, mut favoured, mut favoured_odd) = (Pages::choose(args), 0u32, 0u32);
        args.for_each_cell(|cell| {
            if cell >= args.out_len.into() {
                return;
            }
            let (cell, odd) = (cell as u32, cell as u32 % 2);
            if cell / 2 == favourite {
                (favoured, favoured_odd) = (favoured + 1, favoured_odd + odd);
            } else if let Some(word) = Pages::word(cell) {
                let old = word.fetch_add(1 << (16 * odd));
                // The thread that wraps a counter settles it. A lower one's carry went into its neighbour.
                if (old >> (16 * odd)) as u16 == u16::MAX {
                    core::hint::cold_path();
                    add(cell, 1 << 16);
                    if odd == 0 {
                        add(cell + 1, (u64::from(old == u32::MAX) << 16).wrapping_sub(1));
                    }
                }
            } else {
                add(cell, 1);
            }
        });
        let counts = warp::reduce(
            u64::from(favoured_odd) << 32 | u64::from(favoured - favoured_odd),
            u64::wrapping_add,
        );
        if warp::lane_id_1d() < 2 {
            add(
                2 * favourite + warp::lane_id_1d(),
                (counts >> (32 * warp::lane_id_1d())) & u64::from(u32::MAX),
            );
        }
        thread::sync_threads();
        for cell in thread::block_stride(args.out_len) {
            if let Some(count @ 1..) =
                Pages::word(cell).map(|word| (word.load() >> (16 * (cell % 2))) as u16)
            {
                add(cell, count.into());
            }
        }
    }
}
