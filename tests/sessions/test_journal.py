import shutil
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gazerig
from gazerig.sessions import folders
from gazerig.sessions.journal import MAGIC, JournalReader, JournalWriter, encode
from gazerig.sessions.segment import Segment

records = st.lists(
    st.tuples(st.binary(min_size=1, max_size=1), st.binary(max_size=50)), max_size=20
)


def on_disk(factory, data):
    path = factory.mktemp("journal") / "001.journal"
    path.write_bytes(data)
    return path


@given(records)
def test_what_is_written_is_read(tmp_path_factory, written):
    path = tmp_path_factory.mktemp("journal") / "001.journal"
    with closing(JournalWriter(path)) as journal:
        for record in written:
            journal.append(*record)
    assert list(JournalReader(path).read()) == written


@given(records, st.floats(0, 1))
def test_a_cut_journal_gives_its_whole_records_and_the_rest_once_they_come(
    tmp_path_factory, written, share
):
    data = MAGIC + b"".join(encode(*record) for record in written)
    cut = int(share * len(data))
    reader = JournalReader(on_disk(tmp_path_factory, data[:cut]))
    first = list(reader.read())
    assert first == written[: len(first)]
    assert first == written or reader.unread_bytes < len(encode(*written[len(first)]))
    reader.path.write_bytes(data)
    assert first + list(reader.read()) == written


@given(records.filter(len), st.floats(0, 0.999), st.integers(1, 255))
def test_a_changed_byte_never_gives_a_changed_record(tmp_path_factory, written, share, flip):
    body = bytearray(b"".join(encode(*record) for record in written))
    body[int(share * len(body))] ^= flip
    read = list(JournalReader(on_disk(tmp_path_factory, MAGIC + body)).read())
    assert len(read) < len(written) and read == written[: len(read)]


def test_a_session_cut_at_any_of_its_last_200_bytes_opens(lab, tmp_path):
    whole = lab.run(protocol={"farewell": ""}, paradigm="yield from show(CROSS, 0.1)")
    data = folders.journals(whole.path)[0].read_bytes()
    for cut in range(1, 201):
        (tmp_path / "cut").write_bytes(data[:-cut])
        segment = Segment.read(tmp_path / "cut")
        outcome, reason = segment.ending()
        assert outcome == "crashed" and ("torn" in reason) == bool(segment.torn_bytes)
        assert len(whole.frames) - len(segment.flips) <= 2
    for cut in (1, 200):
        copy = shutil.copytree(
            whole.path, tmp_path / str(cut), ignore=shutil.ignore_patterns("*.h5")
        )
        folders.journals(copy)[0].write_bytes(data[:-cut])
        session = gazerig.load(copy)
        assert session.info.outcome == "crashed" and "torn" in session.info.reason
        assert session.trials["outcome"].tolist() == ["completed"]
        assert session.samples["time_s"].max() > whole.samples["time_s"].max() - 0.05


def test_a_running_session_is_not_recovered(lab):
    def try_to_open(shown):
        if shown.trial == 1 and shown.is_new:
            with pytest.raises(gazerig.GazerigError, match="still being recorded"):
                gazerig.load_all(lab.out)
            tried.append(not list(lab.out.rglob("*.h5")))

    tried = []
    assert lab.run("yield CROSS", script=try_to_open).info.outcome == "completed"
    assert tried == [True]
