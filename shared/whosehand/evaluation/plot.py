"""The reliability plot: how often answers were right, against how confident they were."""

from collections.abc import Sequence
from pathlib import Path

from whosehand.errors import UsageError
from whosehand.evaluation.figures import RELIABILITY
from whosehand.records.rows import Figure

FORMATS = (".png", ".svg", ".pdf")


def reliability_plot(figures: Sequence[Figure], out: Path) -> None:
    """Draw the reliability bins among the figures of `evaluate`, in the format that the file's name ends in."""
    if out.suffix.lower() not in FORMATS:
        raise UsageError(f"Cannot draw {out}: end its name in one of {', '.join(FORMATS)}.")
    from matplotlib.figure import Figure as Sheet

    sheet = Sheet(figsize=(5.5, 5.5), dpi=150, layout="constrained")
    axes = sheet.add_subplot(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect="equal")
    axes.plot([0, 1], [0, 1], color="grey", linestyle="--", linewidth=1, label="perfectly calibrated")
    for error in (figure for figure in figures if figure.figure == "calibration_error"):
        rows = [row for row in figures if row.protocol == error.protocol and row.figure.startswith(RELIABILITY)]
        confidences = [float(row.figure.removeprefix(RELIABILITY)) for row in rows]
        dots = axes.scatter(
            confidences,
            [row.value for row in rows],
            s=[12 + 250 * row.pages / error.pages for row in rows],
            alpha=0.8,
            label=f"{error.protocol.replace('_', ' ')}: error {error.value:.3f}",
        )
        lows, highs = [row.low or 0 for row in rows], [row.high or 0 for row in rows]
        axes.vlines(confidences, lows, highs, colors=dots.get_facecolor(), alpha=0.35)
    axes.set(xlabel="Confidence", ylabel="Share in which the nearest writer was right")
    axes.set_title("Known writers and strangers, half and half.\nLarger dots hold more pages; bars are 95% intervals.")
    sheet.legend(loc="outside lower center", frameon=False)
    try:
        sheet.savefig(out)
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}. Choose another place.") from error
