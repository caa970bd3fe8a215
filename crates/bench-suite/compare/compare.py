"""Races our package against its peers, and writes the tables. `cargo xtask compare` runs this."""

import argparse
import dataclasses
import json
import platform
import re
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path

import headline
import race
import sweep
from race import Result
from threadpoolctl import threadpool_info

HEADER = ["Task", "Against", "Theirs", "Ours", "Ratio", "Target", "MiB, theirs / ours", "Answers"]


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def cells(result: Result) -> list[str]:
    target = f"{result.target:g}x" if result.target else ""
    if result.target and (result.ratio or 0) < result.target:
        target += ", missed"
    if result.product_seconds:
        target += f"; bare products: {result.peer_seconds / result.product_seconds:.1f}x"
    return [
        result.task,
        f"{result.peer} ({result.peer_setting})" if result.peer_setting else result.peer,
        duration(result.peer_seconds),
        duration(result.seconds),
        f"**{result.ratio:.1f}x**" if result.ratio else "none: our answer is worse",
        target,
        f"{result.peer_mebibytes:.0f} / {result.mebibytes:.0f}",
        result.answers,
    ]


def table(results: list[Result]) -> str:
    rows = [cells(result) for result in results]
    used = [column for column in range(len(HEADER)) if any(row[column] for row in rows)]
    lines = [HEADER, ["---"] * len(HEADER), *rows]
    return "\n".join("| " + " | ".join(line[column] for column in used) + " |" for line in lines)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    blas = sorted({it["architecture"] for it in threadpool_info() if "architecture" in it})
    peers = ", ".join(f"{it} {version(it)}" for it in ("scikit-learn", "spams-bin", "dictlearn"))
    return (
        f"{model[1] if model else platform.machine()}, {race.THREADS} threads; {peers}; "
        f"OpenBLAS kernels: {', '.join(blas) or 'none'}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", default="", help="run the tasks whose names hold this text")
    parser.add_argument("--docs", type=Path, help="the page whose table is to be replaced")
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--usps", type=Path, help="the folder of the USPS files")
    which.add_argument("--sweep", type=Path, help="run the sweep, with this `kdict` command")
    options = parser.parse_args()
    # scikit-learn says so whenever a signal is itself an atom.
    warnings.filterwarnings("ignore", "Orthogonal matching pursuit ended prematurely")

    results = []
    with tempfile.TemporaryDirectory() as scratch:
        name = "sweep" if options.sweep else "compare"
        races = (
            sweep.races(options.sweep, Path(scratch))
            if options.sweep
            else headline.races(options.usps)
        )
        for each in races:
            if options.only.lower() in each.task.lower():
                results.append(race.run(each))
                print(" | ".join(filter(None, cells(results[-1]))).replace("*", ""), flush=True)
    if not results:
        parser.error(f"no task's name holds {options.only!r}")

    text = f"{table(results)}\n\n{machine()}\n"
    options.out.mkdir(parents=True, exist_ok=True)
    rows = [dataclasses.asdict(result) for result in results]
    (options.out / f"{name}.json").write_text(json.dumps(rows, indent=2) + "\n")
    (options.out / f"{name}.md").write_text(text, encoding="utf-8")
    if options.docs:
        begin, end = f"<!-- begin {name} -->\n", f"<!-- end {name} -->"
        page = options.docs.read_text(encoding="utf-8")
        page = page[: page.index(begin)] + begin + text + page[page.index(end) :]
        options.docs.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
