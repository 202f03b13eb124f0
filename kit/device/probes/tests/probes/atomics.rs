use crate::rig::{line, run};
use std::sync::Arc;
use twinops_probe_kernels::atomics as probes;
use twinops_runtime::Gpu;

pub fn steps(gpu: &Arc<Gpu>) {
    for (kernel, tiny_sum) in [(&probes::global_atomics, 0), (&probes::shared_atomics, 2)] {
        let rows = run(gpu, kernel, line(1, 6), &[0; 6]).unwrap().rows;
        // The lesser and the greater of 10 and !1, which is -2 if it has a sign.
        let minus_two = -2i64 as u64;
        let extremes = [[10, 0xffff_fffe], [minus_two, 10], [10, minus_two], [minus_two, 10]];
        for (row, [least, greatest]) in rows.iter().zip(extremes) {
            assert_eq!(row[..11], [7, 10, least, 10, greatest, 12, 4, 5, 106, 6, 9]);
        }
        let narrow = [1.75f32, -2.25, 9.0, 0.0].map(|x| u64::from(x.to_bits()));
        assert_eq!(rows[4][..6], [&narrow[..], &[1, tiny_sum]].concat());
        let wide = [1.75, -2.25, 9.0, 0.0].map(f64::to_bits);
        assert_eq!(rows[5][..6], [&wide[..], &[1, 2]].concat());
    }
}

pub fn contention(gpu: &Arc<Gpu>) {
    let outcome = run(gpu, &probes::contention, line(5, 100), &[0; 2]).unwrap();
    assert_eq!(outcome.words, [250f32.to_bits().into(), 500]);
}
