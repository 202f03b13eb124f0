//! Which launches a profile has, and how it prints.

use crate::rig::{launch, open, profile};
use twinops_device::Global;
use twinops_runtime::sim::Profile;

const LINE: u32 = line!() + 2;
unsafe fn read(words: Global<u32>, index: u32) {
    words.add(index).load();
}

#[test]
fn a_profile_sums_the_warps_blocks_and_launches_of_its_work_alone() {
    let (gpu, mut inner) = (open(0), Profile::default());
    launch(&gpu, 1, 32, read);
    let outer = profile(&gpu, || {
        launch(&gpu, 3, 64, read);
        inner = profile(&gpu, || launch(&gpu, 2, 32, read));
        launch(&gpu, 1, 32, read);
    });
    for (profile, requests) in [(outer, 9), (inner, 2)] {
        let [row] = profile.rows() else { panic!("{profile}") };
        assert_eq!((row.kernel, row.file, row.line), ("sample", file!(), LINE));
        assert_eq!((row.global_requests, row.sectors_per_request()), (requests, Some(4.0)));
    }
    assert_eq!(profile(&gpu, || ()).rows(), []);
}

#[test]
fn it_prints_as_a_table() {
    let gpu = open(0);
    let place = format!("{}:{LINE}", file!());
    let width = place.len();
    let expected = format!(
        "kernel  {:width$}  requests  sectors/request  bank conflicts  collisions  idle lanes\n\
         sample  {place}         2              4.0               -           0           0\n",
        "line"
    );
    assert_eq!(profile(&gpu, || launch(&gpu, 1, 64, read)).to_string(), expected);
}
