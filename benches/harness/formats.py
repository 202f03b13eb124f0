"""Numbers and tables as text."""

from __future__ import annotations

from collections.abc import Sequence

Cells = Sequence[str]


def duration(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.1f}" if value < 100 else f"{value:,.0f}"


def pair_rate(pairs_a_second: float) -> str:
    billions = pairs_a_second / 1e9
    return f"{billions:,.{0 if billions >= 100 else 1}f} billion pairs/s"


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}x"


def bracketed(values: Cells) -> str:
    """The first value, and any others in brackets."""
    return " ".join([*values[:1], *(f"[{value}]" for value in values[1:])])


def markdown(header: Cells, rows: Sequence[Cells], alignment: str) -> str:
    """`alignment` has a `<` or `>` for each column."""
    rule = ["---:" if side == ">" else "---" for side in alignment]
    lines = ([cell.replace("|", r"\|") for cell in cells] for cells in (header, rule, *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def columns(header: Cells, rows: Sequence[Cells], alignment: str) -> str:
    """As `markdown`, for a terminal. Empty columns are left out."""
    every = zip(alignment, zip(header, *rows, strict=True), strict=True)
    padded = [
        [format(cell, f"{side}{max(map(len, column))}") for cell in column]
        for side, column in every
        if any(column[1:])
    ]
    return "\n".join("  ".join(cells).rstrip() for cells in zip(*padded, strict=True))
