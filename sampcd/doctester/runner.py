"""Runs many blocks: groups them into units, and spreads the units over the workers."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import takewhile
from typing import Any, Protocol

from sampcd.config import Config
from sampcd.devices import capabilities
from sampcd.devices.device import Device
from sampcd.doctester import warmup
from sampcd.doctester.emulation import EmulatedRequirements
from sampcd.doctester.executors import session
from sampcd.doctester.plan import Plan, plan
from sampcd.doctester.requirements import Requirements
from sampcd.doctester.supervisor import Supervisor, Unit
from sampcd.model import Block, Problem, Status, TestResult, group_units
from sampcd.rules import Rule
from sampcd.testspec.tolerances import BadSpec, SpecTolerances
from sampcd.workers.accelerators import FRAMEWORKS
from sampcd.workers.steps import Import, Step, opening_imports, shared_start


class RunsBlocks(Protocol):
    """What `check` needs of a runner, whether on this machine or on a cluster."""

    @property
    def notes(self) -> list[str]: ...

    def run(self, blocks: Sequence[Block], selected: Collection[str]) -> Iterator[TestResult]: ...


class Runner:
    """A context manager. The preamble starts warming on entry, so collect inside it."""

    def __init__(
        self,
        config: Config,
        executor: str,
        spell: Callable[[frozenset[str]], str],
        capacity: Collection[str],
        environment: Mapping[str, str],
        device: Device,
    ) -> None:
        self._config, self._device = config, device
        self._device_steps = warmup.device_steps(device, config)
        self._pool = device.pool(
            config,
            [executor, session.__name__],
            environment=capabilities.environment(capacity, config, environment),
            capacity=capacity,
            fork_ahead=True,
        )
        self._pool.rehearsal = partial(session.rehearse, executor)
        self._executor, self._spell, self._capacity = executor, spell, capacity
        distributed = capabilities.resolve(["DISTRIBUTED"], config) - capabilities.resolve([device.capability], config)
        self._of_many_cards = {f"env:{name}" for name in distributed}
        self._editing: warmup.Editing | None = None
        self._preamble: tuple[Step, ...] = self._device_steps + warmup.preamble_steps(config.preamble)
        self._read_project()

    def _read_project(self) -> None:
        is_emulated = self._device.emulated
        requirements = EmulatedRequirements if is_emulated else Requirements
        self._requirements = requirements(self._capacity, self._config, self._pool)
        self._specs = SpecTolerances(self._config, self._pool)
        self._supervisor = Supervisor(
            self._config, self._pool, self._executor, self._spell, self._specs.of, is_emulated
        )

    def renew(self, editing: warmup.Editing) -> None:
        """Forgets all that a saved file could have changed, and keeps the libraries warm. Call it before each run."""
        self._pool.renew(editing.is_own)
        self._editing = editing
        self._preamble = self._device_steps + warmup.preamble_steps(self._config.preamble, editing.imports_own)
        self._read_project()

    def stop(self) -> None:
        """Ends the current run, from any thread. What it yields or raises from now on means nothing."""
        self._pool.stop()

    def __enter__(self) -> "Runner":
        if not self._editing:  # otherwise the libraries behind the preamble come first
            self._pool.prewarm(self._preamble)
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._pool.__exit__(error_type)

    @property
    def notes(self) -> list[str]:
        """What made the run slower than it could be."""
        return [f"each example ran {step} for itself: {cause}" for step, cause in self._pool.tree.unshared.items()]

    def import_frameworks(self, blocks: Sequence[Block], selected: Collection[str]) -> list[Future[Any]]:
        """Starts on the frameworks that every selected unit opens with, which may be done before entry.

        Nothing else is safe beside another run: a project's own import may write a file, or hold a lock.
        """
        if not self._pool.forks:
            return []
        running = ([p for p in plans if p.runs] for plans in self._plans_by_unit(blocks, selected))
        modules = shared_start([opening_imports(self._unit(plans).steps) for plans in running if plans])
        ahead = tuple(Import(name, ahead=True) for name in takewhile(FRAMEWORKS.__contains__, modules))
        self._preamble = ahead + self._preamble
        return self._pool.prewarm(ahead)

    def run(self, blocks: Sequence[Block], selected: Collection[str], keep_warm: bool = False) -> Iterator[TestResult]:
        """Yields, as they come, the results of the blocks whose ids are selected.

        With `keep_warm`, what they import stays warm for later calls.
        """
        units = []
        for plans in self._plans_by_unit(blocks, selected):
            yield from (p.static_result(Status.SKIPPED) for p in plans if not p.runs and p.block.id in selected)
            running = [p for p in plans if p.runs]
            while running and running[-1].block.id not in selected:
                running.pop()
            if running:
                units.append(self._announce(self._unit(running), keep_warm))
        together = [unit for unit in units if not unit.runs_alone]
        for results in self._pool.run(self._supervisor.run, together, lambda unit: unit.steps):
            yield from _reportable(results, selected)
        for unit in units:
            if unit.runs_alone:
                yield from _reportable(self._supervisor.run(unit), selected)

    def _unit(self, plans: list[Plan]) -> Unit:
        unit = Unit(plans, self._preamble + warmup.module_steps(plans[0].block, self._config))
        unit.takes_all_cards = self._device.is_hardware and any(
            self._of_many_cards.intersection(check.state.requirements) for check in unit.checks
        )
        return unit

    def _announce(self, unit: Unit, keep_warm: bool) -> Unit:
        lasting = unit.steps if keep_warm else ()
        if self._editing:
            lasting, rest = self._editing.split(unit.steps)
            unit.steps = lasting + rest
        self._pool.tree.expect(unit.steps)
        self._pool.tree.expect(lasting)  # this user never comes, so its servers stay
        return unit

    def _plans_by_unit(self, blocks: Sequence[Block], selected: Collection[str]) -> Iterator[list[Plan]]:
        for members in group_units(blocks, selected):
            yield [self._plan(block) for block in members]

    def _plan(self, block: Block) -> Plan:
        made = plan(block, self._config, self._requirements)
        try:
            if made.runs:
                self._specs.of(block)
        except BadSpec as error:  # one bad spec must not hide the other examples
            made.problems.append(Problem(Rule.UNREADABLE_FILE, block.line, str(error)))
        return made


def _reportable(results: list[TestResult], selected: Collection[str]) -> Iterator[TestResult]:
    """A block that was only replayed is reported if it kept a selected one from running."""
    for result, following in zip(results, [*results[1:], None], strict=True):
        if result.id in selected or (result.failed and following and following.status is Status.SKIPPED):
            yield result
