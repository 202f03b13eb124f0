//! Which accesses make one request.

use crate::rig::{Body, rows};
use twinops_device::thread;

/// The requests, sectors and idle lanes of each line.
#[track_caller]
fn figures(body: Body) -> Vec<[u64; 3]> {
    rows(body).iter().map(|row| [row.global_requests, row.sectors, row.idle_lanes]).collect()
}

#[test]
fn each_side_of_a_branch_is_a_request() {
    // SAFETY: the simulator checks every access.
    let found = figures(|words, i| unsafe {
        if i < 8 {
            words.add(i).load();
        } else {
            words.add(i).store(0);
        }
        words.add(32 + i).load();
    });
    assert_eq!(found, [[1, 1, 24], [1, 3, 8], [1, 4, 0]]);
}

#[test]
fn lanes_that_leave_a_loop_early_idle_until_the_last_has() {
    // SAFETY: the simulator checks every access.
    let found = figures(|words, i| unsafe {
        for index in thread::block_stride(72) {
            words.add(index).load();
        }
        words.add(i).load();
    });
    assert_eq!(found, [[3, 9, 24], [1, 4, 0]]);
}

#[test]
fn a_branch_in_a_loop_does_not_join_different_turns() {
    // SAFETY: the simulator checks every access.
    let found = figures(|words, i| unsafe {
        for turn in 0..4 {
            words.add(32 * turn + i).load();
            if i % 4 == turn {
                words.add(32 * turn + i).load();
            }
        }
    });
    assert_eq!(found, [[4, 16, 0], [4, 16, 96]]);
}

#[test]
fn an_inner_loop_starts_in_step_on_each_turn_of_the_outer() {
    // SAFETY: the simulator checks every access.
    let found = figures(|words, i| unsafe {
        for turn in 0..2 {
            for _ in 0..if i / 16 == turn { 2 + turn } else { 1 } {
                words.add(i).load();
            }
            words.add(i).load();
            words.add(i).load();
        }
    });
    assert_eq!(found, [[5, 14, 48], [2, 8, 0], [2, 8, 0]]);
}

#[test]
fn no_request_spans_a_barrier() {
    // SAFETY: the simulator checks every access.
    let found = figures(|words, i| unsafe {
        for turn in 0..2 {
            if i / 16 == turn {
                words.add(i).load();
            }
            thread::sync_threads();
        }
    });
    assert_eq!(found, [[2, 4, 32]]);
}

#[test]
fn two_accesses_on_a_line_are_two_requests_in_one_row() {
    // SAFETY: the simulator checks every access.
    let found = figures(|words, i| unsafe { words.add(32 + i).store(words.load()) });
    assert_eq!(found, [[2, 5, 0]]);
}
