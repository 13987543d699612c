"""What differs between systems and terminals, as far as it can be staged on any of them."""

import os
import signal
import sys
from contextlib import closing
from importlib import import_module
from types import SimpleNamespace

import pytest
from labs import gazerig, needs_posix

from gazerig.core.clock import Clock, VirtualClock
from gazerig.core.worker import Worker
from gazerig.hardware import priority, triggers
from gazerig.hardware.iscan import driver
from gazerig.hardware.settings import IscanSettings, TriggerSettings
from gazerig.sessions import journal


@pytest.fixture
def on_windows(monkeypatch):
    """The calls that were made for priority."""
    calls = []
    monkeypatch.setattr(priority, "sys", SimpleNamespace(platform="win32"))
    psychopy = SimpleNamespace(rush=calls.append)
    monkeypatch.setitem(sys.modules, "psychopy.platform_specific", psychopy)
    return calls


def test_the_serial_reader_is_not_ready_until_psychopy_has_loaded(on_windows):
    def send(message):
        on_windows.append(message)
        raise EOFError

    settings = IscanSettings(kind="iscan", rate_hz=240, port="loop://")
    with pytest.raises(EOFError):
        driver._serve(None, SimpleNamespace(send=send), settings, Clock())
    assert on_windows[:2] == [True, "ready"]


def test_a_pulse_keeps_its_length_where_waits_on_a_pipe_are_coarse(on_windows, monkeypatch):
    clock, sent = VirtualClock(), []
    orders = iter([triggers.Level(7, 7, 1, 0.0), None, None])

    def poll(timeout_s=0):
        clock.shift_s += -(-timeout_s // 0.0156) * 0.0156
        return False

    monkeypatch.setattr(triggers, "_open", lambda settings, stack: lambda value: None)
    inbox = SimpleNamespace(poll=poll, recv=orders.__next__)
    settings = TriggerSettings(kind="serial", port="unused", pulse_s=0.005)
    triggers._serve(inbox, SimpleNamespace(send=sent.append), settings, clock)
    assert [(level.value, level.time_s) for level in sent[1:3]] == [(7, 0), (0, 0.005)]


def test_macos_is_asked_to_empty_the_drives_cache(tmp_path, monkeypatch):
    calls = []
    fcntl = SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda file, code: calls.append(code))
    monkeypatch.setitem(sys.modules, "fcntl", fcntl)
    monkeypatch.setattr(journal, "sys", SimpleNamespace(platform="darwin"))
    journal.JournalWriter(tmp_path / "001.journal").close()
    assert set(calls) == {51}


@needs_posix
def test_a_worker_outlasts_its_terminal_to_finish_its_work(tmp_path, monkeypatch):
    source = "import os\ndef echo(inbox, out): out.send(os.getpid()); out.send(inbox.recv())"
    (tmp_path / "echoing.py").write_text(source, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    with closing(Worker("echo", import_module("echoing").echo)) as worker:
        os.kill(worker.receive(), signal.SIGHUP)
        worker.send("fetch")
        assert worker.receive() == "fetch"


def test_output_in_a_narrow_encoding_does_not_end_a_command(tmp_path):
    done = gazerig("init", tmp_path / "実験", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0, done.stderr
    assert "\\u5b9f" in done.stdout
