"""Times our side of a task and a peer's in turn, each warm and in a process of its own."""

import json
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

THREADS = 2
# A race goes on for this many seconds, within these numbers of turns.
SECONDS, FEWEST_TURNS, MOST_TURNS = 3.0, 2, 7
HEADER = ["Task", "Against", "Theirs", "Ours", "Ratio", "Limit", "MiB, theirs / ours", "Answers"]


@dataclass(frozen=True)
class Given:
    """What a suite has to work with."""

    folders: dict[str, Path]
    command: Path
    scratch: Path
    out: Path
    only: str

    def wants(self, task: str) -> bool:
        return self.only.lower() in task.lower()


def unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Side:
    """`run(prepare())` is timed without its preparation; `answer` reduces what it returns."""

    run: Callable[[Any], Any]
    answer: Callable[[Any], Any] = unchanged
    prepare: Callable[[], Any] = lambda: None


@dataclass(frozen=True)
class Race:
    """`check(ours, theirs)` says how the answers compare, and whether ours will do."""

    task: str
    peer: str
    ours: Side
    settings: dict[str, Side]
    check: Callable[[Any, Any], tuple[bool, str]]
    # The matrix products, or the reading, that our side cannot do without.
    products: Side | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Result:
    task: str
    peer: str
    ratio: float | None
    seconds: float
    peer_seconds: float
    peer_setting: str
    mebibytes: float
    peer_mebibytes: float
    product_seconds: float | None
    answers: str


def markdown(header: list[str], rows: list[list[str]]) -> str:
    """A table, without the columns that are empty."""
    used = [column for column in range(len(header)) if any(row[column] for row in rows)]
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(line[column] for column in used) + " |" for line in lines)


def peak_mebibytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20


def serve(side: Side, pipe: Connection) -> None:
    before = peak_mebibytes()
    prepared = side.prepare()
    result = side.run(prepared)
    peak = peak_mebibytes() - before
    pipe.send((side.answer(result), peak))
    del result
    while pipe.recv():
        # Quick calls are repeated, so that the clock's grain and waking threads do not count.
        times: list[float] = []
        while sum(times) < 0.05:
            start = time.perf_counter()
            result = side.run(prepared)
            times.append(time.perf_counter() - start)
            del result
        pipe.send(min(times))


class Runner:
    """A side that has run once, and waits for its turns."""

    def __init__(self, side: Side) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(
            target=serve, args=(side, theirs)
        )
        self.process.start()
        theirs.close()
        self.answer, self.mebibytes = self.pipe.recv()
        self.seconds = float("inf")
        self.turn()

    def turn(self) -> None:
        # OpenBLAS's and OpenMP's threads spin for a while after the other side's turn.
        time.sleep(0.12)
        self.pipe.send(True)
        self.seconds = min(self.seconds, self.pipe.recv())

    def close(self) -> None:
        self.pipe.send(False)
        self.process.join()


def once(job: Callable[[], Any]) -> tuple[Any, float]:
    """A long job's result, from a process of its own, and the MiB that it added to that process."""

    def serve_once(pipe: Connection) -> None:
        before = peak_mebibytes()
        pipe.send((job(), peak_mebibytes() - before))

    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=serve_once, args=(theirs,))
    process.start()
    theirs.close()
    outcome: tuple[Any, float] = ours.recv()
    process.join()
    return outcome


def timed(job: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return job(*arguments), time.perf_counter() - start


def run(race: Race) -> Result:
    """The best time of each side. The peer races at the fastest of its settings."""
    tried = {name: Runner(side) for name, side in race.settings.items()}
    setting = min(tried, key=lambda name: tried[name].seconds)
    theirs = tried.pop(setting)
    for runner in tried.values():
        runner.close()
    ours = Runner(race.ours)
    products = Runner(race.products) if race.products else None
    runners = [runner for runner in (theirs, ours, products) if runner]
    turns = int(SECONDS / (theirs.seconds + ours.seconds + 0.6))
    for _ in range(min(max(turns, FEWEST_TURNS), MOST_TURNS) - 1):
        for runner in runners:
            runner.turn()
    for runner in runners:
        runner.close()
    good, answers = race.check(ours.answer, theirs.answer)
    return Result(
        task=race.task,
        peer=race.peer,
        ratio=theirs.seconds / ours.seconds if good else None,
        seconds=ours.seconds,
        peer_seconds=theirs.seconds,
        peer_setting=setting,
        mebibytes=ours.mebibytes,
        peer_mebibytes=theirs.mebibytes,
        product_seconds=products.seconds if products else None,
        answers=answers,
    )


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def cells(result: Result) -> list[str]:
    # The command runs in a process of its own, whose memory is not measured.
    memory = (
        ""
        if result.task.startswith("`")
        else f"{result.peer_mebibytes:.0f} / {result.mebibytes:.0f}"
    )
    return [
        result.task,
        f"{result.peer} ({result.peer_setting})" if result.peer_setting else result.peer,
        duration(result.peer_seconds),
        duration(result.seconds),
        f"**{result.ratio:.{1 if result.ratio > 0.095 else 2}f}x**"
        if result.ratio
        else "none: our answer is worse",
        f"{result.peer_seconds / result.product_seconds:.1f}x" if result.product_seconds else "",
        memory,
        result.answers,
    ]


def section(name: str, races: Iterable[Race], given: Given) -> tuple[str, str]:
    """Runs the races that are wanted, and keeps their figures as JSON too."""
    results = []
    for race in races:
        if given.wants(race.task):
            results.append(run(race))
            print(" | ".join(filter(None, cells(results[-1]))).replace("*", ""), flush=True)
    if not results:
        return name, ""
    figures = json.dumps([asdict(result) for result in results], indent=2)
    (given.out / f"{name}.json").write_text(figures + "\n")
    return name, markdown(HEADER, [cells(result) for result in results])
