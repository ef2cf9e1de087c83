"""A case is one line of the report: our job, the jobs it is compared with, and what we aim for."""

import hashlib
import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bench.inputs import Corpus
from bench.jobs import Call, Job, JobFailed, Measurement, measure
from bench.libraries import OURS

HOPELESS = 1.5  # a rival this many times slower than another is timed only once


class Target(NamedTuple):
    speedup: float | None = None  # at least, over the fastest rival
    seconds: float | None = None  # at most
    megabytes: float | None = None  # at most
    extra_megabytes: float | None = None  # at most, over the leanest rival
    memory_ratio: float | None = None  # at most, of our peak to the leanest rival's
    share: float | None = None  # at most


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


@dataclass
class Runner:
    """Runs cases. A job that several cases share, such as a baseline, is timed for the first of them only."""

    repeats: int
    timeout: float
    answers: Path  # the folder that keeps the oracle's digests
    _runs: dict[str, list[Measurement]] = field(default_factory=lambda: defaultdict(list))

    def prepare(self, case: Case) -> None:
        """Make the case's inputs and ask the oracle, so that a later run only has to time it."""
        for job in case.ours, *case.rivals.values():
            job.command()
        if case.oracle:
            self._expected_digest(case.oracle)

    def run(self, case: Case) -> Outcome:
        """Time the jobs in turn, so that a busy spell of the machine hits them all."""
        jobs = {OURS: case.ours} | case.rivals
        runs = {name: self._runs[repr(job)] for name, job in jobs.items()}
        failures = {}
        for repeat in range(self.repeats):
            for name, job in jobs.items():
                try:
                    if len(runs[name]) <= repeat:
                        runs[name].append(measure(job, self.timeout))
                except JobFailed as error:
                    failures[name] = str(error)
                    del runs[name]
            best = min((runs[name][0].seconds for name in runs if name != OURS), default=0)
            jobs = {name: jobs[name] for name in jobs if name in runs}
            jobs = {name: job for name, job in jobs.items() if name == OURS or runs[name][0].seconds <= HOPELESS * best}

        exact = None
        if case.oracle and OURS in runs:
            try:
                exact = {run.digest for run in runs[OURS]} == {self._expected_digest(case.oracle)}
            except JobFailed as error:
                failures["check"] = str(error)
        return Outcome(case, {name: _median(measurements) for name, measurements in runs.items()}, failures, exact)

    def _expected_digest(self, oracle: Call) -> str:
        _python, *arguments = oracle.command()
        answer = self.answers / hashlib.sha256(repr(arguments).encode()).hexdigest()
        if not answer.exists():
            first, *_ = self._runs[repr(oracle)] or [measure(oracle, timeout=None)]
            self.answers.mkdir(parents=True, exist_ok=True)
            answer.write_text(first.digest)
        return answer.read_text()


def _median(runs: list[Measurement]) -> Measurement:
    seconds, megabytes, _, shares = zip(*runs, strict=True)
    share = None if None in shares else statistics.median(shares)
    return Measurement(statistics.median(seconds), statistics.median(megabytes), share=share)
