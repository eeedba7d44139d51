"""Prints the rows of the table. Less is better, and a ratio is the peer's figure over hotprobe's."""
import statistics
from collections.abc import Sequence

from harness import options

SCALES = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9, "MB": 1e-6, "%": 100}


def format_median(values: Sequence[float], unit: str) -> str:
    value = statistics.median(values) * SCALES[unit]
    return f"{value:.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f} {unit}"


def format_verdict(target: str, is_met: bool) -> str:
    return f"{target}, {'met' if is_met else 'MISSED'}"


def print_cells(title: str, *cells: str) -> None:
    suffix = f", emulated {options.guest}" if options.guest else ""
    print(f"| {title}{suffix} | {' | '.join(cells)} |", flush=True)


def print_header() -> None:
    print_cells("What", "hotprobe", "Peer", "Ratio (quartiles)", "Target")
    print("|---|---|---|---|---|", flush=True)


def print_comparison(title: str, unit: str, own_values: Sequence[float], peer_name: str, peer_values: Sequence[float],
                     target: float | None = None, lower_quartile_target: float | None = None) -> None:
    """`target` is the minimum for the median of the rounds' ratios."""
    ratios = [peer / max(own, 1e-12) for own, peer in zip(own_values, peer_values, strict=True)]
    lower, median, upper = statistics.quantiles(ratios, method="inclusive") if len(ratios) > 1 else ratios * 3
    verdicts = []
    if target:
        verdicts.append(format_verdict(f"{target}x", median >= target))
    if lower_quartile_target:
        verdicts.append(format_verdict(f"lower quartile {lower_quartile_target}x", lower >= lower_quartile_target))
    digits = 2 if median < 2 else 1
    print_cells(title, format_median(own_values, unit), f"{peer_name} {format_median(peer_values, unit)}",
                f"{median:.{digits}f}x ({lower:.{digits}f} to {upper:.{digits}f})", "; ".join(verdicts) or "none")


def print_absolute(title: str, unit: str, values: Sequence[float], limit: float | None = None) -> None:
    verdict = format_verdict(f"under {format_median([limit], unit)}", statistics.median(values) < limit) if limit else "none"
    print_cells(title, format_median(values, unit), "none", "none", verdict)


def print_scaling(title: str, unit: str, full_input: Sequence[float], tenth_of_input: Sequence[float]) -> None:
    print_comparison(title, unit, full_input, "linear scaling", [10 * value for value in tenth_of_input], 1)
