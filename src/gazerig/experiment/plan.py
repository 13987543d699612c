"""The order of a session's trials: blocks, repeats, practice, shuffling and counterbalancing."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.settings import Settings
from gazerig.core.tables import Value
from gazerig.experiment.protocol import Order, Protocol
from gazerig.stimuli.lists import Stimulus

MAX_TRIALS = 100_000
T = TypeVar("T")


class PlannedTrial(Settings):
    stimulus: str
    stimulus_class: str
    variables: dict[str, Value]
    block: int = 0  # from 1; 0 is practice

    @property
    def is_practice(self) -> bool:
        return self.block == 0


def plan_trials(
    protocol: Protocol, stimuli: Sequence[Stimulus], participant: str, seed: int
) -> list[PlannedTrial]:
    """Every trial of a session, in order. The same arguments give the same plan."""
    order, rng = protocol.order, np.random.default_rng(seed)
    rows = _crossed(stimuli, protocol)
    is_practice = [row.stimulus_class.casefold() == order.practice_class.casefold() for row in rows]
    practice = list(itertools.compress(rows, is_practice))
    rows = [row for row, skip in zip(rows, is_practice, strict=True) if not skip]
    if not rows:
        raise GazerigError("There are no trials but practice. Add stimuli or conditions.")
    if column := order.group_by:
        others = _split(rows, column)
        rows = others.pop(list(others)[(_number_in(participant) - 1) % len(others)])
        practice = [row for row in practice if _columns(row).get(column) not in others]
    practice += itertools.islice(itertools.cycle(_shuffled(rows, rng)), order.practice_trials)
    plan = list(practice)
    for number, block in enumerate(_blocks(rows, order, participant, rng), 1):
        for _ in range(order.repeats):
            ordered = _shuffled(block, rng) if order.shuffled else block
            plan += [row.model_copy(update={"block": number}) for row in ordered]
    return plan


def _crossed(stimuli: Sequence[Stimulus], protocol: Protocol) -> list[PlannedTrial]:
    conditions, order = protocol.conditions, protocol.order
    count = len(stimuli) * math.prod(map(len, conditions.values())) * order.repeats
    if count + order.practice_trials > MAX_TRIALS:
        raise GazerigError(f"A session can have {MAX_TRIALS:,} trials. Lower the repeats.")
    return [
        PlannedTrial(
            stimulus=stimulus.name,
            stimulus_class=stimulus.stimulus_class,
            variables=stimulus.variables | dict(zip(conditions, levels, strict=True)),
        )
        for stimulus in stimuli
        for levels in itertools.product(*conditions.values())
    ]


def _blocks(
    rows: list[PlannedTrial], order: Order, participant: str, rng: np.random.Generator
) -> list[list[PlannedTrial]]:
    blocks = list(_split(rows, order.block_by).values()) if order.block_by else [rows]
    if order.blocks == "counterbalanced" and len(blocks) > 1:
        return [blocks[i] for i in williams_row(len(blocks), _number_in(participant) - 1)]
    return _shuffled(blocks, rng) if order.blocks == "shuffled" else blocks


def williams_row(size: int, row: int) -> list[int]:
    """A row of a Latin square in which each block follows each other equally often.

    An odd size needs twice as many rows (Williams 1949).

    >>> williams_row(4, 0), williams_row(4, 1)
    ([0, 1, 3, 2], [1, 2, 0, 3])
    """
    order = [((i + 1) // 2 * (1 if i % 2 else -1) + row) % size for i in range(size)]
    return order[::-1] if size % 2 and row // size % 2 else order


def _columns(row: PlannedTrial) -> dict[str, Value]:
    return {"class": row.stimulus_class} | row.variables


def _split(rows: list[PlannedTrial], column: str) -> dict[Value, list[PlannedTrial]]:
    parts: dict[Value, list[PlannedTrial]] = {}
    for row in rows:
        known = _columns(row)
        if column not in known:
            hint = did_you_mean(column, known) or f" There are: {', '.join(known)}."
            raise GazerigError(f'The order goes by "{column}", which is not a column.{hint}')
        parts.setdefault(known[column], []).append(row)
    return parts


def _shuffled(items: Sequence[T], rng: np.random.Generator) -> list[T]:
    return [items[i] for i in rng.permutation(len(items))]


def _number_in(participant: str) -> int:
    if not (numbers := re.findall(r"\d+", participant)):
        raise GazerigError(
            f'Counterbalancing goes by the number in the participant\'s ID, and "{participant}" '
            "has none. Use an ID such as P01."
        )
    return int(numbers[-1])
