"""The command's subcommands, arguments, flags and exit statuses."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from .command import answer, run, succeed

pytestmark = pytest.mark.usefixtures("among_inputs")

ERROR, WRONG_COMMAND_LINE = 1, 2
OPS = [
    "histogram values.npy",
    "confusion labels.npy predictions.npy",
    "search codes.npy queries.npy",
    "hamming labels.npy predictions.npy",
    "gather values.npy indices.npy",
    "broadcast add values.npy 1",
]
CALLS = [*OPS, "verify --random 1", "devices"]
SUBCOMMANDS = [call.split()[0] for call in CALLS]
BINARY_OPS = Path(__file__).with_name("binary_ops.txt").read_text().splitlines()
MATRIX = [[1, 1], [1, 2]]


@pytest.mark.parametrize("flag", ["-h", "--help"])
@pytest.mark.parametrize("subcommand", ["", *SUBCOMMANDS])
def test_help(subcommand, flag):
    assert f"twinops {subcommand}" in succeed(f"{subcommand} {flag}")


def test_help_is_a_subcommand_too():
    assert "--bins" in succeed("help histogram")


@pytest.mark.parametrize("flag", ["-V", "--version"])
def test_version(flag):
    assert re.match(r"twinops \d+\.\d+\.\d+", succeed(flag))


@pytest.mark.parametrize("call", CALLS)
def test_each_subcommand_takes_every_device(call):
    for device in ("auto", "cpu", "sim"):
        assert succeed(f"{call} --device {device}")
    for device in ("cuda", "cuda:0"):
        assert run(*call.split(), "--device", device).returncode in (0, ERROR)


@pytest.mark.parametrize("call", OPS)
def test_json_names_the_device(call):
    assert answer(f"{call} --device sim")["device"] == "sim"


@pytest.mark.parametrize("call", OPS)
def test_output_has_a_short_form_and_goes_with_json(call):
    assert answer(f"{call} --output long.npy") == answer(f"{call} -o short.npy")
    assert Path("long.npy").read_bytes() == Path("short.npy").read_bytes()


@pytest.mark.parametrize("call", [*OPS[:2], "histogram model.safetensors"])
def test_plots(call):
    succeed(f"{call} --plot plot.png")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    succeed(f"{call} --plot plot.svg")
    assert ElementTree.parse("plot.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    ("call", "key", "expected"),
    [
        ("histogram values.npy", "counts", [1, 1, 0, 1, 0, 1, 0, 0, 1, 1]),
        ("histogram values.npy --bins 2 --range -3 3", "counts", [0, 6]),
        ("histogram model.safetensors:b --bins 2", "counts", [1, 2]),
        ("histogram with_text.npz:a --bins 2", "counts", [3, 3]),
        ("histogram truth --bins 2", "counts", [2, 3]),
        ("confusion labels.npy predictions.npy --classes 3", "support", [2, 3, 0]),
        ("confusion voids.npy predictions.npy --ignore -100", "matrix", [[1, 0], [1, 2]]),
        ("confusion labels.npy predictions.npy --ignore 0", "matrix", [[0, 0], [1, 2]]),
        ("confusion labels.npy scores.npy --class-axis -1", "matrix", MATRIX),
        ("confusion labels.npy labels.npy --weights weights.npy", "matrix", [[1.5, 0], [0, 14]]),
        ("confusion pets.csv:truth pets.csv:guess", "matrix", MATRIX),
        ("confusion pets.tsv:1 pets.tsv:2", "matrix", MATRIX),
        ("confusion truth/mask.png guess/mask.png", "matrix", MATRIX),
        ("confusion truth guess", "matrix", MATRIX),
        ("search codes.npy query.npy", "ids", [[1, 2, 0] + [-1] * 7]),
        ("search values.npy values.npy -k 1", "ids", [[0], [1]]),
        ("hamming truth guess", "distance", 2),
        ("gather values.npy indices.npy --batch-dims 1", "values", [1.0, 3.0]),
        ("broadcast multiply -2 weights.npy", "values", [-1, -2, -4, -8, -16]),
        ("broadcast match_condition 1 1.25 --mode 0 --eps 0.5", "values", True),
        ("broadcast match_condition 1 1.25 --mode 1 --eps 0.5", "values", False),
    ],
)
def test_arguments_and_their_defaults(call, key, expected):
    assert answer(call)[key] == expected


@pytest.mark.parametrize("row", BINARY_OPS)
def test_a_binary_op_has_both_its_names(row):
    name, libnd4j_name, family, _ = row.split()
    rest = "labels.npy 2" if family == "Int" else "weights.npy 2"
    if name == "match_condition":
        rest += " --mode 2 --eps 0"
    assert answer(f"broadcast {name} {rest}") == answer(f"broadcast {libnd4j_name} {rest}")


def test_random_cases_end_with_their_tally():
    printed = succeed("verify --random 3 --seed 5 --failures failures.jsonl --device sim")
    assert printed.endswith("3 passed, 0 failed\n")


@pytest.mark.parametrize("call", [*OPS, "verify cases.npy"])
def test_a_missing_file_is_an_error(call):
    done = run(*call.replace(".npy", "_missing.npy").split())
    assert (done.returncode, bool(done.stderr)) == (ERROR, True)


@pytest.mark.parametrize("call", ["", *CALLS])
def test_an_unknown_flag_is_a_wrong_command_line(call):
    done = run(*call.split(), "--no-such-flag")
    assert (done.returncode, bool(done.stderr)) == (WRONG_COMMAND_LINE, True)
