//! `cargo xtask`: commands for kernel developers.

mod imports;
mod report;

use std::path::Path;
use std::process::ExitCode;
use twinops_build::Builder;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PROBES: &str = "kit/device/probes";

const USAGE: &str = "usage: cargo xtask COMMAND
  ptx                   compile the kernels, and refresh ptx/ and the device crate's probes
  check-ptx             fail unless ptx/ was built from the current source
  check-imports         fail if modules import each other, or an op another op
  clippy                lint the kernels for the device
  report ARCH [FILTER]  assemble the kernels in ptx/ with ptxas for ARCH (such as sm_90), list what
                        each uses, and fail on a spill, a stack frame or a reachable panic";

fn run(arguments: &[&str]) -> Result<()> {
    let root =
        Path::new(env!("CARGO_MANIFEST_DIR")).parent().ok_or("xtask is not in the repository")?;
    // A builder's paths start from the package that embeds its kernels.
    std::env::set_current_dir(root.join(PROBES))?;
    let (probes, probes_folder) = (Builder::new("kernels"), root.join(PROBES).join("ptx"));
    std::env::set_current_dir(root)?;
    let (kernels, folder, target) =
        (Builder::new("kernels-gpu"), root.join("ptx"), root.join("target"));
    match *arguments {
        ["ptx"] => {
            kernels.compile(&folder, &target)?;
            Ok(probes.compile(&probes_folder, &target)?)
        }
        ["check-ptx"] if kernels.is_current(&folder) && probes.is_current(&probes_folder) => Ok(()),
        ["check-ptx"] => {
            Err("ptx/ was not built from the current source; run `cargo xtask ptx`".into())
        }
        ["check-imports"] => [
            "host/lib.rs",
            "kernels-gpu/src/lib.rs",
            "kit/device/src/lib.rs",
            "kit/runtime/src/lib.rs",
        ]
        .map(Path::new)
        .into_iter()
        .try_for_each(imports::check),
        ["clippy"] => {
            let status = kernels.cargo("clippy", &target).args(["--", "-Dwarnings"]).status()?;
            status.success().then_some(()).ok_or("clippy failed".into())
        }
        ["report", architecture] => report::print(&folder, architecture, ""),
        ["report", architecture, filter] => report::print(&folder, architecture, filter),
        _ => Err(USAGE.into()),
    }
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
