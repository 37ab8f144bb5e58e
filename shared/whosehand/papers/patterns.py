"""Regenerate the results of Siddiqi and Vincent, and the tables of docs/patterns.md, from a folder of labelled sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from whosehand.errors import UnusableInput
from whosehand.exports.tables import write_csv
from whosehand.methods.patterns.method import Patterns
from whosehand.papers.patterns_pages import Sample, read_samples
from whosehand.papers.patterns_trials import Group, ask_all, ask_few, sign_groups, top1, top1_within_documents, verdicts

PAPER, BEST = Patterns("paper"), Patterns("best")
PUBLISHED = 13, 94
"""The paper's best window size and its accuracy there."""

WINDOWS = {"paper": (9, 13, 17, 21), "best": (13, 21, 33, 49)}
FIXED = replace(BEST, window=33)
SCALE = 0.6
FEW_WRITERS = (1, 2, 5, 10, 20)


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | float]]

    def cells(self) -> list[list[str]]:
        return [[cell if isinstance(cell, str) else f"{cell:.1f}" for cell in row] for row in self.rows]

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.cells()]
        return f"## {self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


class Collection:
    """One labelled set. It remembers accuracies, and the signatures that several tables need."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        self._signed: dict[str, dict[str, Group]] = {}
        self._accuracies: dict[Patterns, list[float]] = {}

    def groups(self, method: Patterns) -> dict[str, Group]:
        groups = self._signed.get(method.version) or sign_groups(method, self._samples)
        if method.version in (PAPER.version, BEST.version):
            self._signed[method.version] = groups
        return groups

    def top1(self, method: Patterns) -> list[float]:
        if method not in self._accuracies:
            self._accuracies[method] = top1(method, self.groups(method))
        return self._accuracies[method]

    def mean(self, method: Patterns) -> float:
        return float(np.mean(self.top1(method)))


def reproduce(data: Path, out: Path) -> str:
    """Write patterns.md, one CSV file for each of its tables, and Figure 4 into `out`; return the Markdown.

    `data` holds iam/pages.csv, with the columns file, writer and group. The sets arabic and iam-strangers are used if
    they are there.
    """
    if not (data / "iam" / "pages.csv").is_file():
        raise UnusableInput(f"{data} holds no iam/pages.csv. Name the folder in which the set iam lies.")
    out.mkdir(parents=True, exist_ok=True)
    sets = {name: read_samples(data / name) for name in ("iam", "arabic", "iam-strangers") if (data / name).is_dir()}
    strangers = sets.pop("iam-strangers", [])
    collections = {name: Collection(samples) for name, samples in sets.items()}
    iam = collections["iam"]
    resized = {f"iam, questions resized by {SCALE}": Collection(read_samples(data / "iam", SCALE))}
    curves = {name: [iam.mean(Patterns(name, window)) for window in sizes] for name, sizes in WINDOWS.items()}
    tables = [
        _departures(iam),
        _window_sizes(curves),
        _other_writing(collections | resized),
        _verdicts(collections, strangers),
    ]
    for table in tables:
        with (out / f"patterns-{table.name}.csv").open("w", encoding="utf-8", newline="") as file:
            write_csv(table.header, table.cells(), file)
    _draw_figure_4(curves, iam.mean(BEST), out / "patterns-figure-4.svg")
    figure = "![Top-1 by window size](patterns-figure-4.svg)\n"
    markdown = "\n".join(["# Siddiqi and Vincent, reproduced\n", *(table.markdown() for table in tables), figure])
    (out / "patterns.md").write_text(markdown, encoding="utf-8")
    return markdown


def _departures(iam: Collection) -> Table:
    groups = iam.groups(PAPER)
    steps = {
        "Posterior normalised within each reference": top1_within_documents(PAPER, groups),
        "Variant `paper`: the discriminant in its place": iam.top1(PAPER),
        "and members in place of representatives": iam.top1(replace(PAPER, members=True)),
        "and the posterior against rival writers": iam.top1(replace(PAPER, members=True, rivals=True)),
        "and larger, coarser windows, sized from the writing": iam.top1(replace(BEST, follow_stroke=False)),
        "and windows that follow the stroke: variant `best`": iam.top1(BEST),
    }
    return Table(
        "departures",
        f"Top-1 (%) on iam, one departure at a time; the paper reports {PUBLISHED[1]}",
        ["Reading", *(f"Group {name}".strip() for name in groups), "Mean"],
        [[step, *accuracies, float(np.mean(accuracies))] for step, accuracies in steps.items()],
    )


def _window_sizes(curves: Mapping[str, Sequence[float]]) -> Table:
    by_size = [dict(zip(WINDOWS[name], curve, strict=True)) for name, curve in curves.items()]
    rows = [[str(size), *(each.get(size, "") for each in by_size)] for size in sorted(set().union(*by_size))]
    header = ["Window (pixels)", *(f"`{name}`" for name in curves)]
    return Table("figure-4", "Figure 4: top-1 (%) on iam by window size", header, rows)


def _other_writing(collections: Mapping[str, Collection]) -> Table:
    return Table(
        "other-writing",
        "Top-1 (%) on another script and at another resolution",
        ["Pages", "`paper`", f"`best`, window fixed at {FIXED.window}", "`best`"],
        [[name, *(each.mean(method) for method in (PAPER, FIXED, BEST))] for name, each in collections.items()],
    )


def _verdicts(collections: Mapping[str, Collection], strangers: Sequence[Sample]) -> Table:
    rows: list[list[str | float]] = []
    for method in (BEST, PAPER):
        variant = f"`{method.variant}`"
        for name, collection in collections.items():
            everyone = Group.joined(collection.groups(method))
            for writers in FEW_WRITERS:
                answers = ask_few(method, everyone, writers, np.random.default_rng(0))
                rows.append([variant, name, str(writers), *verdicts(*answers)])
        if strangers:
            everyone = Group.joined(collections["iam"].groups(method))
            known = ask_all(method, everyone.references, everyone.questions)
            unknown = ask_all(
                method, everyone.references, [(each.writer, each.signature(method)) for each in strangers]
            )
            rows.append([variant, "iam, iam-strangers", str(len(everyone.references)), *verdicts(known, unknown)])
    header = ["Variant", "Pages", "Writers enrolled", "Named rightly", "Named wrongly", "Strangers named"]
    return Table("verdicts", "Verdicts (%)", [*header, "Calibration error"], rows)


def _draw_figure_4(curves: Mapping[str, Sequence[float]], automatic: float, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.add_subplot(xlabel="Window size n (pixels)", ylabel="Top-1 (%)", ylim=(0, 102))
    for name, curve in curves.items():
        axes.plot(WINDOWS[name], curve, marker="o", label=f"variant {name}")
    axes.axhline(automatic, color="grey", linestyle="--", linewidth=1, label="variant best, n chosen from the writing")
    axes.plot(*PUBLISHED, "k*", markersize=10, label="as published, on the paper's own 50 writers")
    axes.set_xticks(sorted(set().union(*WINDOWS.values())))
    axes.legend(loc="lower right", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "patterns"}):  # small, and the same on every run
        figure.savefig(path, metadata={"Date": None})
