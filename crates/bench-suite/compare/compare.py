"""Runs one suite of comparisons, and writes its tables. `cargo xtask compare` runs this.

A suite is a module with `sections(given)`, which yields a name and Markdown for each of its tables,
and with `PEERS`, the packages that it runs. A page of the docs shows a section between two marks.
"""

import argparse
import importlib
import platform
import re
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path

from race import THREADS, Given
from threadpoolctl import threadpool_info


def machine(peers: list[str]) -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    blas = sorted({it["architecture"] for it in threadpool_info() if "architecture" in it})
    versions = ", ".join(f"{it} {version(it)}" for it in peers)
    return (
        f"{model[1] if model else platform.machine()}, {THREADS} threads; {versions}; "
        f"OpenBLAS kernels: {', '.join(blas) or 'none'}."
    )


def publish(docs: Path, name: str, text: str) -> None:
    begin, end = f"<!-- begin {name} -->\n", f"<!-- end {name} -->"
    for path in docs.rglob("*.md"):
        page = path.read_text(encoding="utf-8")
        if begin in page:
            page = page[: page.index(begin)] + begin + text + page[page.index(end) :]
            path.write_text(page, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--command", type=Path, required=True, help="the `kdict` command")
    parser.add_argument("--data", nargs=2, action="append", default=[], metavar=("SET", "FOLDER"))
    parser.add_argument("--only", default="", help="run the tasks whose names hold this text")
    parser.add_argument("--docs", type=Path, help="the pages whose tables are to be replaced")
    options = parser.parse_args()
    # scikit-learn says so whenever a signal is itself an atom.
    warnings.filterwarnings("ignore", "Orthogonal matching pursuit ended prematurely")

    warnings.filterwarnings("ignore", "Objective did not converge")

    suite = importlib.import_module(options.suite)
    folders = {name: Path(folder) for name, folder in options.data}
    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        given = Given(folders, options.command, Path(scratch), options.out, options.only)
        sections = [(name, text) for name, text in suite.sections(given) if text]
    if not sections:
        parser.error(f"no task's name holds {options.only!r}")
    for at, (name, table) in enumerate(sections):
        text = f"{table}\n" if at else f"{table}\n\n{machine(suite.PEERS)}\n"
        (options.out / f"{name}.md").write_text(text, encoding="utf-8")
        if options.docs:
            publish(options.docs, name, text)


if __name__ == "__main__":
    main()
