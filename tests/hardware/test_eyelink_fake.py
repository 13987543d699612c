"""Holds the driver and the fake to the real pylink, by looking at it: no tracker is made."""

import ast
import inspect
import re
from types import SimpleNamespace

import pytest

from gazerig.core.errors import GazerigError
from gazerig.hardware.eyelink import hooks, link, samples
from gazerig.hardware.simulated import eyelink as fake
from gazerig.hardware.simulated import eyelink_camera

pylink = pytest.importorskip("pylink")


def calls_on(owners, *modules):
    """The name and the number of arguments of each call on something with one of these names."""
    return {
        (node.func.attr, len(node.args))
        for module in modules
        for node in ast.walk(ast.parse(inspect.getsource(module)))
        if isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and ast.unparse(node.func.value) in owners
    }


def takes(function, count):
    """A C function states its arguments only in the first line of its docstring."""
    if inspect.isfunction(function) or inspect.isclass(function):
        signature = inspect.signature(function)
        return signature.bind(*range(count + ("self" in signature.parameters))) is not None
    stated = re.search(r"\((.*?)\)", function.__doc__)[1].split(",")
    arguments = [argument for argument in stated if argument.strip()]
    return sum("=" not in argument for argument in arguments) <= count <= len(arguments)


@pytest.mark.parametrize(
    ("owners", "real", "stand_in", "at_least"),
    [
        (("tracker", "self._tracker"), pylink.EyeLink, fake.FakeTracker, 20),
        (("pylink", "self._pylink"), pylink, fake.FakePylink, 3),
        (("sample",), pylink.Sample, eyelink_camera.Sample, 3),
        (("data",), pylink.tracker.SampleData, eyelink_camera.SampleData, 2),
    ],
)
def test_each_call_of_the_driver_fits_the_real_package(owners, real, stand_in, at_least):
    calls = calls_on(owners, link, hooks, samples)
    assert len(calls) >= at_least
    for name, count in calls:
        assert takes(getattr(real, name), count), name
        assert takes(getattr(stand_in, name), count), name


def test_the_fake_has_nothing_that_pylink_lacks():
    names = [name for name in vars(fake.FakeTracker) if not name.startswith("_")]
    assert [name for name in names if not hasattr(pylink.EyeLink, name)] == []


def test_every_hook_is_implemented_with_its_arguments():
    for name, real in vars(pylink.EyeLinkCustomDisplay).items():
        if not name.startswith("_") and name != "draw_cross_hair":
            assert inspect.getfullargspec(getattr(hooks.Hooks, name)).args == (
                inspect.getfullargspec(real).args
            )


def test_the_constants_are_the_makers():
    assert fake.FakePylink.SAMPLE_TYPE == pylink.SAMPLE_TYPE
    assert fake.FakePylink.LOSTDATAEVENT == pylink.LOSTDATAEVENT
    assert samples._MISSING_DATA == pylink.MISSING_DATA
    assert hooks._VALIDATE_MODE == pylink.EL_VALIDATE_MODE
    assert (hooks._GOOD_BEEP, hooks._ERROR_BEEP) == (pylink.CAL_GOOD_BEEP, pylink.CAL_ERR_BEEP)
    assert list(link._HOST_COMMANDS) == [pylink.REPEAT_TRIAL, pylink.SKIP_TRIAL, pylink.ABORT_EXPT]
    keys = {"return": "ENTER_KEY", "escape": "ESC_KEY", "up": "CURS_UP", "pageup": "PAGE_UP"}
    assert all(hooks._KEYS[ours] == getattr(pylink, theirs) for ours, theirs in keys.items())


def test_with_no_address_nothing_is_connected_to():
    made = []
    with pytest.raises(GazerigError, match=r"tracker\.address"):
        link._connect(SimpleNamespace(EyeLink=made.append), "")
    assert made == []
