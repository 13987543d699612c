from collections import Counter
from itertools import pairwise

import pytest

from gazerig.core.errors import GazerigError
from gazerig.experiment.plan import plan_trials, williams_row
from gazerig.experiment.protocol import Protocol
from gazerig.stimuli.lists import Stimulus

STIMULI = [Stimulus(f"{c}{n}", None, c, {"list": "AB"[n % 2]}) for c in "xyz" for n in range(4)]


def plan(participant="P01", seed=0, stimuli=STIMULI, conditions=None, **order):
    protocol = Protocol(paradigm="", calibration="", order=order, conditions=conditions or {})
    return plan_trials(protocol, stimuli, participant, seed)


def names(trials):
    return [trial.stimulus for trial in trials]


def test_the_seed_decides_the_order():
    assert names(plan(seed=1)) == names(plan(seed=1)) != names(plan(seed=2))
    assert sorted(names(plan(seed=1))) == names(plan(shuffled=False)) == [s.name for s in STIMULI]


def test_blocks_hold_their_repeats_and_conditions():
    trials = plan(block_by="class", repeats=2, conditions={"size": [1, 2]})
    assert [trial.block for trial in trials] == [1] * 16 + [2] * 16 + [3] * 16
    assert len({(trial.block, trial.stimulus_class) for trial in trials}) == 3
    assert set(Counter((t.stimulus, t.variables["size"]) for t in trials).values()) == {2}


def test_practice_comes_first():
    trials = plan(stimuli=[*STIMULI, Stimulus("p", None, "Practice")], practice_trials=2)
    assert [trial.is_practice for trial in trials] == [True] * 3 + [False] * 12
    assert trials[0].stimulus == "p"


def test_participants_are_counterbalanced_by_their_number():
    orders = [plan(f"P{n:02}", block_by="class", blocks="counterbalanced") for n in range(1, 7)]
    assert len({tuple(trial.stimulus_class for trial in order[::4]) for order in orders}) == 6
    lists = [{t.variables["list"] for t in plan(f"s{n}", group_by="list")} for n in (1, 2, 3)]
    assert lists == [{"A"}, {"B"}, {"A"}]


def test_practice_is_not_a_group_of_its_own():
    practice = [Stimulus(f"p{value}", None, "practice", {"list": value}) for value in ("", "B")]
    for column, seen in (("list", [["p"], ["p", "pB"]] * 2), ("class", [["p", "pB"]] * 4)):
        plans = [plan(f"s{n}", 0, practice + STIMULI, group_by=column) for n in (1, 2, 3, 4)]
        assert [[t.stimulus for t in trials if t.is_practice] for trials in plans] == seen


@pytest.mark.parametrize("size", range(2, 8))
def test_each_block_follows_each_other_equally_often(size):
    rows = [williams_row(size, row) for row in range(2 * size)]
    follows = Counter(pair for row in rows for pair in pairwise(row))
    assert len(follows) == size * (size - 1) and len(set(follows.values())) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"block_by": "lsit"}, 'Did you mean "list"'),
        ({"group_by": "list", "participant": "pilot"}, "has none"),
        ({"repeats": 10_000}, "100,000 trials"),
    ],
)
def test_an_order_that_cannot_be_made(arguments, message):
    with pytest.raises(GazerigError, match=message):
        plan(**arguments)
