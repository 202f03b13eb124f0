//! Whether the host could hold an allocation. Linux may grant any amount of untouched memory, and
//! kill the process once it is written.

/// A smaller request is not worth the look.
const LARGE_BYTES: usize = 256 << 20;

/// False for more than the machine's memory and swap, or than a control group allows.
pub fn could_hold(bytes: usize) -> bool {
    bytes < LARGE_BYTES || ceiling().is_none_or(|ceiling| bytes as u64 <= ceiling)
}

#[cfg(not(target_os = "linux"))]
fn ceiling() -> Option<u64> {
    None
}

#[cfg(target_os = "linux")]
use linux::ceiling;

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::read_to_string;
    use std::path::{Path, PathBuf};

    pub fn ceiling() -> Option<u64> {
        // SAFETY: the struct holds only integers, and the pointer is to a local.
        let machine = unsafe {
            let mut machine: libc::sysinfo = std::mem::zeroed();
            (libc::sysinfo(&mut machine) == 0).then_some(machine)
        }?;
        let [memory, swap] = [machine.totalram, machine.totalswap]
            .map(|units| (units as u128 * u128::from(machine.mem_unit)) as u64);
        let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
        let limits =
            limit_files(&groups).filter_map(|file| read_to_string(file).ok()?.trim().parse().ok());
        Some(limits.fold(memory, u64::min) + swap)
    }

    /// Where the limits of this process's groups and of their ancestors are, in cgroup v2 and v1.
    fn limit_files(groups: &str) -> impl Iterator<Item = PathBuf> {
        let own =
            groups.lines().filter_map(|line| match line.split_once(':')?.1.split_once(":/")? {
                ("", group) => Some(("/sys/fs/cgroup", group, "memory.max")),
                ("memory", group) => {
                    Some(("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"))
                }
                _ => None,
            });
        own.flat_map(|(mount, group, file)| {
            Path::new(group).ancestors().map(move |group| Path::new(mount).join(group).join(file))
        })
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn a_limit_may_be_set_on_any_enclosing_group() {
            let files: Vec<_> = limit_files("5:cpu:/a\n4:memory:/\n0::/pod/job\n").collect();
            let expected = [
                "memory/memory.limit_in_bytes",
                "pod/job/memory.max",
                "pod/memory.max",
                "memory.max",
            ];
            assert_eq!(files, expected.map(|file| Path::new("/sys/fs/cgroup").join(file)));
        }

        #[test]
        fn the_ceiling_is_within_what_the_machine_reports() {
            let report = read_to_string("/proc/meminfo").unwrap();
            let bytes = |name: &str| {
                let line = report.lines().find_map(|line| line.strip_prefix(name)).unwrap();
                line.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10
            };
            let total = bytes("MemTotal:") + bytes("SwapTotal:");
            assert!(ceiling().is_some_and(|ceiling| ceiling > 0 && ceiling <= total));
        }
    }
}
