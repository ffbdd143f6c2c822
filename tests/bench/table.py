"""The table of results."""

from dataclasses import astuple, dataclass
from typing import Literal

Result = Literal["met", "missed", "failed", ""]


@dataclass(frozen=True)
class Row:
    work: str
    lodge: str = ""
    peer: str = ""
    ratio: str = ""
    target: str = ""
    result: Result = ""


def verdict(met: bool) -> Result:
    return "met" if met else "missed"


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f} ms"


def in_floors(work: str, lodge: float, floor: float, at_most: float, beside: str = "") -> Row:
    peer = f"floor: {ms(floor)}" + (f"; {beside}" if beside else "")
    ratio = lodge / floor
    return Row(work, ms(lodge), peer, f"{ratio:,.2f} floors", f"at most {at_most:g} floors", verdict(ratio <= at_most))


def faster(work: str, lodge: float, name: str, peer: float, at_least: float) -> Row:
    ratio = peer / lodge
    target = f"at least {at_least:g}x faster"
    return Row(work, ms(lodge), f"{name}: {ms(peer)}", f"{ratio:,.2f}x faster", target, verdict(ratio >= at_least))


def under(work: str, value: float, limit: float, unit: str, peer: str = "") -> Row:
    return Row(work, f"{value:.3g} {unit}", peer, "", f"under {limit:g} {unit}", verdict(value < limit))


def markdown(rows: list[Row]) -> str:
    lines = [("Work", "Lodge", "Peer or floor", "Ratio", "Target", "Result"), ("---",) * 6, *map(astuple, rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
