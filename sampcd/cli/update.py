"""`check --update` and `--diff`: record the failed examples, correct their outputs, prove the drafts, write them."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from concurrent.futures import wait
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import click

from sampcd.cli import interrupts
from sampcd.cli.request import Request
from sampcd.doctester import randomness
from sampcd.model import Block, Status, TestResult, group_units
from sampcd.report.annotations import guarded
from sampcd.report.paths import shown
from sampcd.update import corrections, doubts, patch
from sampcd.update.records import Correction, Refused
from sampcd.update.source import Source

_HASH_SEEDS = ("1", "2")
# Output with few possible values repeats by chance: a coin, or the order of two strings, does so every other time.
_MORE_HASH_SEEDS = tuple(map(str, range(3, 19)))
_FORKED_PROOFS, _SPAWNED_PROOFS = 50, 10
_PROOF_SECONDS = 5
# Any other kind of device, such as an emulated one, is refused without having to be named here.
_REAL_DEVICES = ("cpu", "cuda", "npu")


def update(request: Request, blocks: Sequence[Block], results: list[TestResult]) -> tuple[list[TestResult], list[str]]:
    """The results as they are after the update, and notes on what it did."""
    return _Update(request, blocks, results).run()


class _Update:
    def __init__(self, request: Request, blocks: Sequence[Block], results: list[TestResult]) -> None:
        self._request, self._config = request, request.config
        self._by_file: defaultdict[Path, list[Block]] = defaultdict(list)
        for block in blocks:
            self._by_file[block.path].append(block)
        self._results = {result.id: result for result in results}
        self._failed = {result.id for result in results if result.status is Status.FAILED}
        self._blocks = [block for unit in group_units(blocks, self._failed) for block in unit]
        """The failed ones, with the rest of their pages."""
        self._refusals: dict[str, str] = {}

    def run(self) -> tuple[list[TestResult], list[str]]:
        for block in self._pending():
            with self._refusing([block]):
                self._admit(self._results[block.id])
        found = self._correct()
        sources, revised = self._draft(found)
        proofs = self._prove(revised)
        self._reorder_sets(revised, found)
        self._drop_refused(sources)
        notes = []
        for source in sources.values():
            if fixed := self._pending(source.path):
                with self._refusing(fixed):
                    notes.append(self._deliver(source, [proofs[block.id] for block in fixed]))
        for name, cause in self._refusals.items():
            result = self._results[name]
            self._results[name] = replace(result, reason=f"{result.reason}; not updated: {cause}")
        if self._refusals:
            notes.append(f"{_examples(len(self._refusals))} cannot be updated")
        return list(self._results.values()), notes or ["no output to update"]

    def _pending(self, path: Path | None = None) -> list[Block]:
        blocks = self._by_file[path] if path else self._blocks
        return [block for block in blocks if block.id in self._failed and block.id not in self._refusals]

    @contextlib.contextmanager
    def _refusing(self, blocks: Sequence[Block]) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            self._refusals = dict.fromkeys((block.id for block in blocks), str(refusal)) | self._refusals

    def _admit(self, result: TestResult) -> None:
        device = self._request.device
        if str(device).partition(":")[0] not in _REAL_DEVICES:
            raise Refused(f"output from {device} is never recorded, only that of a real device")
        if device.kind != "cpu" and self._request.options["executor"] != "local":
            raise Refused(f"outputs are recorded on this machine; use --executor local on one that has {device}")
        if randomness.is_the_cause(result.reason):
            raise Refused(corrections.UNSTABLE)
        if not result.mismatch:
            raise Refused(f"only wrong output is rewritten; {corrections.NO_EXCEPTIONS}")

    def _check(self, blocks: Sequence[Block], ids: Set[str], seeds: Sequence[str]) -> list[dict[str, TestResult]]:
        """Records blocks once for each hash seed, in interpreters that no other run shares."""
        if not ids:
            return []
        request = replace(self._request, config=replace(self._config, record=True))
        with contextlib.ExitStack() as stack:
            environments = (request.environment | {"PYTHONHASHSEED": seed} for seed in seeds)
            # Not entered yet, which would start the preamble.
            runners = [stack.push(request.doctester().runner(each)) for each in environments]
            with interrupts.allowed():
                wait([loading for runner in runners for loading in runner.import_frameworks(blocks, ids)])
            runs = []
            for runner in runners:  # in turn, as two copies of an example could get in each other's way
                with runner, interrupts.allowed():
                    runs.append({result.id: result for result in runner.run(blocks, ids)})
            return runs

    def _batches(self, seeds: Sequence[str]) -> list[Sequence[str]]:
        device = self._request.device
        size = max(device.jobs(self._config) // (len(device.cards) or 1), 1)  # a run imports once for each card
        return [seeds[start : start + size] for start in range(0, len(seeds), size)]

    def _replays(self, blocks: Sequence[Block]) -> list[list[Block]]:
        """What runs for these blocks: each by itself, or its page down to the last of them."""
        ids = _ids([blocks])
        units = list(group_units(self._blocks, ids))
        for unit in units:
            while unit[-1].id not in ids:
                unit.pop()
        return units

    def _correct(self) -> dict[str, list[Correction]]:
        replays = self._replays(self._pending())
        ids = _ids(replays)
        runs = [run for seeds in self._batches(_HASH_SEEDS) for run in self._check(self._blocks, ids, seeds)]
        unsettled = dict(doubt for unit in replays for doubt in doubts.about_page(unit, runs[0]))
        found = {}
        for block in self._pending():
            with self._refusing([block]):
                if block.id in unsettled:
                    raise Refused(unsettled[block.id])
                recordings = [run[block.id] for run in runs]
                found[block.id] = corrections.find(self._results[block.id], recordings, self._config)
                doubts.check_whole(block, found[block.id])
        return found

    def _draft(self, found: dict[str, list[Correction]]) -> tuple[dict[Path, Source], list[Block]]:
        """The files with their edits, and their blocks as they would be."""
        sources: dict[Path, Source] = {}
        revised: list[Block] = []
        for path in dict.fromkeys(block.path for block in self._pending()):
            with self._refusing(self._pending(path)):
                source = Source(path, self._config)
                for block in self._pending(path):
                    with self._refusing([block]):
                        source.add(block, found[block.id])
                blocks, misread = source.reread(self._by_file[path])
                self._refusals |= {block.id: misread[block.id] for block in self._pending(path) if block.id in misread}
                sources[path] = source
                revised += blocks
        return sources, revised

    def _prove(self, revised: Sequence[Block]) -> dict[str, TestResult]:
        """Checks the drafts as later runs will, many times over, and refuses those that do not always pass."""
        proofs: dict[str, TestResult] = {}
        spent = dict.fromkeys((block.id for block in self._pending()), 0.0)
        if not spent:
            return proofs
        with self._request.doctester().runner(self._request.environment) as runner, interrupts.allowed():
            for _ in range(_SPAWNED_PROOFS if self._config.spawn else _FORKED_PROOFS):
                chosen = [block for block in self._pending() if spent[block.id] < _PROOF_SECONDS]
                replays = self._replays(chosen)
                latest = {r.id: r for r in runner.run(revised, _ids(replays), keep_warm=True)}
                # A page's earlier blocks are replayed, so their time counts too.
                taken = _running_totals(replays, {name: result.seconds for name, result in latest.items()})
                for block in chosen:
                    proofs[block.id] = latest[block.id]
                    spent[block.id] += taken[block.id]
                    self._demand_pass(latest[block.id])
        return proofs

    def _reorder_sets(self, revised: Sequence[Block], found: dict[str, list[Correction]]) -> None:
        """Forks share a hash seed, and each new one costs the imports, so only likely blocks get more of them."""
        replays = self._replays(self._pending())
        sets = _running_totals(replays, {block.id: doubts.makes_set(block) for unit in replays for block in unit})
        likely = {b.id for b in self._pending() if sets[b.id] or doubts.may_show_set(found[b.id])}
        for seeds in self._batches(_MORE_HASH_SEEDS):
            likely -= self._refusals.keys()
            for run in self._check(revised, likely, seeds):
                for name in likely - self._refusals.keys():
                    self._demand_pass(run[name])

    def _demand_pass(self, proof: TestResult) -> None:
        if proof.status not in (Status.PASSED, Status.PARTIAL) or proof.skips != self._results[proof.id].skips:
            varies = proof.mismatch or randomness.is_the_cause(proof.reason)
            cause = corrections.UNSTABLE if varies else f"it would be {proof.status.value}: {proof.reason}"
            self._refusals[proof.id] = cause

    def _drop_refused(self, sources: dict[Path, Source]) -> None:
        for path, source in sources.items():
            pending = self._pending(path)
            kept = _ids([pending])
            # At run time APIs may share a text, which has to suit them all.
            for other in self._by_file[path]:
                if other.id in self._results and other.id not in kept:
                    source.drop(other)
            for block in pending:
                if not source.has_edits(block):
                    self._refusals[block.id] = "another API shares its text, and does not print the same"

    def _deliver(self, source: Source, proofs: Sequence[TestResult]) -> str:
        """Writes or shows one file's change, and returns a note."""
        what = f"{_examples(len(proofs))} in {shown(source.path)}"
        if self._request.options["diff"]:
            source.check_unchanged()
            click.echo(guarded(patch.unified(source.path, source.old, source.new, self._config.root)), nl=False)
            return f"--update would update {what}"
        source.write()
        # Other drafts may have been dropped since the proof, so lines are counted from the first run.
        self._results |= {proof.id: replace(proof, line=self._results[proof.id].line) for proof in proofs}
        for block in self._by_file[source.path]:
            if block.id in self._results:
                self._results[block.id] = _moved(self._results[block.id], source)
        return f"updated {what}: {', '.join(proof.id for proof in proofs)}"


def _ids(units: Iterable[Iterable[Block]]) -> set[str]:
    return {block.id for unit in units for block in unit}


def _running_totals(units: Iterable[Sequence[Block]], amounts: Mapping[str, float]) -> dict[str, float]:
    """By id, the sum over each block and those above it."""
    totals: dict[str, float] = {}
    for unit in units:
        names = [block.id for block in unit]
        totals.update(zip(names, accumulate(amounts[name] for name in names), strict=True))
    return totals


def _moved(result: TestResult, source: Source) -> TestResult:
    """The result with the line numbers of the new content."""
    mention = re.compile(rf'((?:the block|the fence) at line |File "<{re.escape(str(source.path))}>", line )(\d+)')

    def renumbered(text: str) -> str:
        return mention.sub(lambda found: f"{found[1]}{source.moved(int(found[2]))}", text)

    return replace(
        result,
        line=source.moved(result.line),
        failure_line=result.failure_line and source.moved(result.failure_line),
        reason=renumbered(result.reason),
        actual=renumbered(result.actual),
        problems=tuple(p._replace(line=source.moved(p.line), message=renumbered(p.message)) for p in result.problems),
    )


def _examples(count: int) -> str:
    return f"{count} example{'s' * (count != 1)}"
