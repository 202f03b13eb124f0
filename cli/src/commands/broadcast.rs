//! `twinops broadcast`

use crate::device::{DeviceOption, place};
use crate::input::{self, Array};
use crate::output::OutputOption;
use crate::report::Elements;
use crate::work::Work;
use anyhow::{Result, bail};
use std::ffi::{OsStr, OsString};
use twinops::{BinaryOp, Device, Operand, Tensor, broadcast};

/// Apply a binary op to two tensors, broadcast against each other as in NumPy
#[derive(clap::Args)]
#[command(after_help = op_names())]
pub struct Broadcast {
    /// An op, by its name or by libnd4j's
    #[arg(value_parser = op_named)]
    op: BinaryOp,
    /// A file (see `twinops --help`), or a plain number
    #[arg(allow_hyphen_values = true)]
    x: OsString,
    /// Likewise
    #[arg(allow_hyphen_values = true)]
    y: OsString,
    /// The condition that match_condition tests, from 0 to 15
    #[arg(long, requires = "eps", allow_negative_numbers = true)]
    mode: Option<u32>,
    /// The tolerance of match_condition
    #[arg(long, requires = "mode", allow_hyphen_values = true)]
    eps: Option<f64>,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    device: DeviceOption,
}

impl Broadcast {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        let op = match (self.op, self.mode.zip(self.eps)) {
            (BinaryOp::MatchCondition { .. }, Some((mode, eps))) => {
                BinaryOp::MatchCondition { mode, eps }
            }
            (op @ BinaryOp::MatchCondition { .. }, None) => bail!("{op} needs --mode and --eps"),
            (op, Some(_)) => bail!("--mode and --eps are for match_condition, not {op}"),
            (op, None) => op,
        };
        let sides = [Side::of(&self.x)?, Side::of(&self.y)?];
        if let [Side::Array(x), Side::Array(y)] = &sides
            && x.stored.shape == y.stored.shape
        {
            input::note_unlike_ids([x, y]);
        }
        let device = self.device.open_for(work(op, &sides))?;
        let [x, y] = &sides;
        let result = x.on(&device, |x| y.on(&device, |y| Ok(broadcast(op, x, y)?)))?;
        self.output.deliver(&Elements(result))
    }
}

enum Side {
    Number(Operand<'static>),
    Array(Array),
}

impl Side {
    fn of(argument: &OsStr) -> Result<Self> {
        match argument.to_str().and_then(plain_number) {
            Some(number) => Ok(Self::Number(number)),
            None => input::array(argument).map(Self::Array),
        }
    }

    /// Lends it to `run` as an operand on `device`.
    fn on(&self, device: &Device, run: impl FnOnce(Operand) -> Result<Tensor>) -> Result<Tensor> {
        match self {
            Self::Number(number) => run(*number),
            Self::Array(array) => run((&*place(&*array.load()?.view()?, device)?).into()),
        }
    }
}

fn work(op: BinaryOp, sides: &[Side]) -> Work {
    let (mut result, mut bytes, mut size) = (Vec::new(), 0, 1);
    for side in sides {
        let Side::Array(Array { stored, .. }) = side else { continue };
        result.resize(result.len().max(stored.shape.len()), 1);
        result.iter_mut().zip(stored.shape.iter().rev()).for_each(|(a, &b)| *a = b.max(*a));
        (bytes, size) = (bytes + stored.bytes(), size.max(stored.dtype.size()));
    }
    let len = result.iter().fold(1u64, |product, &len| product.saturating_mul(len as u64));
    Work::formula(op, len).moving(bytes.saturating_add(len.saturating_mul(size as u64)))
}

fn plain_number(text: &str) -> Option<Operand<'static>> {
    (text.parse::<i128>().map(Operand::from).ok())
        .or_else(|| text.parse::<f64>().map(Operand::from).ok())
        .or_else(|| text.parse::<bool>().map(Operand::from).ok())
}

fn op_named(name: &str) -> Result<BinaryOp, String> {
    BinaryOp::all()
        .find(|op| [op.name(), op.libnd4j_name()].contains(&name))
        .ok_or_else(|| format!("there is no such op\n\n{}", op_names()))
}

fn op_names() -> String {
    let names: Vec<_> = BinaryOp::all()
        .map(|op| format!("  {:<42}", format!("{} ({})", op.name(), op.libnd4j_name())))
        .collect();
    let lines: Vec<_> = names.chunks(2).map(|pair| pair.concat().trim_end().to_owned()).collect();
    format!("Ops (and libnd4j's names):\n{}", lines.join("\n"))
}
