"""A case is one line of the report: our job, the jobs it is compared with, and what we aim for."""

import hashlib
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bench.inputs import Corpus
from bench.jobs import Call, Job, JobFailed, Measurement, measure
from bench.libraries import OURS

HOPELESS = 3  # a rival this many times slower than another is timed only once


class Target(NamedTuple):
    speedup: float | None = None  # at least, over the fastest rival
    seconds: float | None = None  # at most
    megabytes: float | None = None  # at most
    extra_megabytes: float | None = None  # at most, over the leanest rival


@dataclass
class Case:
    name: str
    corpus: Corpus
    ours: Job
    rivals: dict[str, Job] = field(default_factory=dict)  # peers, or another job of ours
    target: Target = field(default_factory=Target)
    oracle: Call | None = None  # gives the digest that ours must have
    doubles_threads: bool = False  # the rival is the same job on half as many threads


@dataclass
class Outcome:
    case: Case
    medians: dict[str, Measurement]
    failures: dict[str, str]
    exact: bool | None  # None if not checked


def run_case(case: Case, repeats: int, timeout: float, answers: Path | None) -> Outcome:
    """Time the jobs in turn, so that a busy spell of the machine hits them all. `answers` keeps the oracle's."""
    jobs = {OURS: case.ours} | case.rivals
    runs: dict[str, list[Measurement]] = {}
    failures = {}
    for _ in range(repeats):
        for name, job in jobs.items():
            try:
                runs.setdefault(name, []).append(measure(job, timeout))
            except JobFailed as error:
                failures[name] = str(error)
                del runs[name]
        best = min((runs[name][0].seconds for name in runs if name != OURS), default=0)
        jobs = {name: jobs[name] for name in runs if name == OURS or runs[name][0].seconds <= HOPELESS * best}

    exact = None
    if answers and case.oracle and OURS in runs:
        known = next((runs[name][0] for name in runs if case.rivals.get(name) == case.oracle), None)
        try:
            exact = {run.digest for run in runs[OURS]} == {_expected_digest(case.oracle, known, answers)}
        except JobFailed as error:
            failures["check"] = str(error)
    return Outcome(case, {name: _median(measurements) for name, measurements in runs.items()}, failures, exact)


def _median(runs: list[Measurement]) -> Measurement:
    return Measurement(statistics.median(run.seconds for run in runs), statistics.median(run.megabytes for run in runs))


def _expected_digest(oracle: Call, known: Measurement | None, answers: Path) -> str:
    answer = answers / hashlib.sha256(repr(oracle.command()).encode()).hexdigest()
    if not answer.exists():
        digest = (known or measure(oracle, timeout=None)).digest
        answers.mkdir(parents=True, exist_ok=True)
        answer.write_text(digest)
    return answer.read_text()
