"""Purkait, Kumar and Chanda's Tables 1 and 2, measured on `arabic-words`, and whole pages from `same-text`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from whosehand.exports.tables import write_csv
from whosehand.methods.words.method import Words
from whosehand.methods.words.vectors import SETS
from whosehand.papers.words_experiments import (
    WordResults,
    across_days,
    leave_one_out,
    read_pages,
    strangers_and_known,
)

COUNTS = (1, 2, 3, 5, 7, 10)
PAPER_TABLE_1 = {
    "opening": (75.00, 68.18, 78.18, 67.27, 60.90, 82.72, 69.09, 72.73, 72.73, 70.00),
    "closing": (67.47, 65.45, 76.36, 69.09, 60.90, 82.72, 64.55, 68.18, 70.00, 60.90),
    "erosion": (69.09, 46.36, 53.63, 60.00, 52.72, 72.78, 60.90, 67.27, 44.54, 53.63),
    "curvature": (61.82, 63.64, 62.72, 57.27, 72.73, 72.73, 68.18, 65.45, 56.36, 57.27),
}
PAPER_TABLE_2 = {
    "opening": (71.73, 86.89, 93.12, 98.21, 99.29, 100.00),
    "closing": (68.55, 84.32, 91.73, 97.38, 98.67, 99.09),
    "erosion": (58.09, 72.18, 81.53, 90.91, 95.03, 98.18),
    "curvature": (63.82, 79.49, 87.65, 94.71, 97.64, 99.09),
}

_FEATURES = (*SETS, "fused")
_CAVEAT = (
    "The script differs: the paper measured Telugu words, which are not public, and ours are Arabic. The experiment "
    "has the same shape, leaving one document out, but the words and writers are others, so compare the trends only."
)

Rows = list[list[object]]


def reproduce(data: Path, out: Path) -> str:
    """Write `words.md`, its tables as CSV and `words-table-2.png` into `out`, and return the Markdown."""
    words, pages = read_pages(data / "arabic-words"), read_pages(data / "same-text")
    signed = {features: [page.signed(Words(features)) for page in words] for features in _FEATURES}
    results = {features: leave_one_out(Words(features), signed[features]) for features in _FEATURES}
    whole = [page.signed(Words()) for page in pages]

    columns = [heading for name in SETS for heading in (name, f"{name} (paper)")] + ["fused"]
    days: Rows = [[f"day {known}", *figures] for known, figures in across_days(Words(), whole).items()]
    verdicts: Rows = [
        [name, *figures]
        for name, documents in (("arabic-words", signed["fused"]), ("same-text", whole))
        for figures in strangers_and_known(Words(), documents)
    ]
    tables = {
        "table-1": ("Table 1: writer found from one word, %", ["index", "word", *columns], _table_1(results)),
        "table-2": ("Table 2: over all choices of so many words, %", ["words", *columns], _table_2(results)),
        "same-text": (
            "Whole pages without boxes, one day's against the other's",
            ["references", "pages asked", "nearest is right, %", "named rightly, %", "named wrongly, %"],
            days,
        ),
        "verdicts": (
            "Verdicts with one reference document for each writer",
            ["set", "writers enrolled", "known named rightly, %", "strangers named, %", "calibration error, %"],
            verdicts,
        ),
    }

    out.mkdir(parents=True, exist_ok=True)
    sections = ["# The method `words`", _CAVEAT]
    for name, (title, header, rows) in tables.items():
        rounded = [[round(cell, 1) if isinstance(cell, float) else cell for cell in row] for row in rows]
        with (out / f"words-{name}.csv").open("w", encoding="utf-8", newline="") as file:
            write_csv(header, rounded, file)
        sections += [f"## {title}", _markdown(header, rounded)]
    _plot(results, out / "words-table-2.png")
    text = "\n\n".join(sections) + "\n"
    (out / "words.md").write_text(text, encoding="utf-8")
    return text


def _table_1(results: dict[str, WordResults]) -> Rows:
    return [
        [at + 1, word, *_beside({name: results[name].alone(word) for name in _FEATURES}, PAPER_TABLE_1, at)]
        for at, word in enumerate(results["fused"].words)
    ]


def _table_2(results: dict[str, WordResults]) -> Rows:
    return [
        [count, *_beside({name: results[name].together(count) for name in _FEATURES}, PAPER_TABLE_2, at)]
        for at, count in enumerate(COUNTS)
    ]


def _beside(ours: dict[str, float], paper: Mapping[str, Sequence[float]], row: int) -> list[object]:
    cells = [cell for name in SETS for cell in (ours[name], paper[name][row] if row < len(paper[name]) else "")]
    return [*cells, ours["fused"]]


def _markdown(header: Sequence[str], rows: Rows) -> str:
    lines: list[Sequence[object]] = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def _plot(results: dict[str, WordResults], out: Path) -> None:
    from matplotlib.figure import Figure

    sheet = Figure(figsize=(7, 4.5), dpi=150, layout="constrained")
    axes = sheet.add_subplot(xlabel="words in the document", ylabel="writer found, %", xticks=COUNTS)
    for name in _FEATURES:
        (line,) = axes.plot(COUNTS, [results[name].together(count) for count in COUNTS], marker="o", label=name)
        if name in PAPER_TABLE_2:
            axes.plot(COUNTS, PAPER_TABLE_2[name], linestyle=":", color=line.get_color())
    axes.set_title("Solid: Arabic words, measured here. Dotted: the paper's Telugu words.", fontsize="medium")
    axes.legend()
    axes.grid(alpha=0.3)
    sheet.savefig(out)
