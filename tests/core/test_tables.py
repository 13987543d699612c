import csv
import gzip
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazerig import GazerigError
from gazerig.core.tables import read_table

CLEAN = "name,size,id\nZoë 2°,1.5,007\nb,1200.25,12\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, ["name", "size"])

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , ").rstrip(),
        CLEAN.replace("\n", ",,\r\n") + ",,,,\r\n" * 60,
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200.25", '"1,200.25"'),
        "Pilot study\nExported by,someone\n\n" + CLEAN,
        "# a comment, with, three commas, in it\n" + CLEAN,
        "Item,,Other\n" + CLEAN,
    ],
)
def test_every_way_of_saving_a_table_reads_alike(read, content):
    table = read(content)
    assert table.values("name") == ["Zoë 2°", "b"]
    assert table.values("size") == table.numbers("size").tolist() == [1.5, 1200.25]
    assert table.values("id") == ["007", "12"]


def test_a_zipped_table(read):
    assert read(gzip.compress(CLEAN.encode()), "table.csv.gz").values("size") == [1.5, 1200.25]


def test_a_workbook_is_read_from_the_sheet_that_has_the_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Title"], [], ["name", "size"], ["a", 1.234], [], ["007", 5, "aside"], ["c", "x"]):
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx", ["name"])
    assert table.values("name") == ["a", "007", "c"]
    assert table.values("size") == [1.234, 5, "x"]
    with pytest.raises(GazerigError, match='row 7, column "size": "x" is not a number'):
        table.numbers("size")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('name,size\n"two\nlines",1\n\nb\nc,5 s\n', 'row 5, column "size": "5 s" is not a number'),
        ("name,size\na,1\nb,\n", 'row 3, column "size": an empty cell'),
        ("name,size\na,5,0\n", "row 2, column 3"),
        ("size\n5,0\n6,5\n", "row 2, column 2"),
        ('name,size\na,"1,200"\nb,"1,200.5"\n', 'row 2, column "size": "1,200" could hold'),
        ("name;size\na;1.200\n", 'row 2, column "size": "1.200" could hold'),
        ('size,name\n1,"open\n2,b\n', "row 2: a quote is left open"),
        ("name,size,size\na,1,2\n", 'two columns are named "size"'),
        ("1,2\n3,4\n", "add a header row"),
        ("name,size\n", "no rows below its header"),
        ("", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not text"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(read, content, message):
    with pytest.raises(GazerigError, match=message):
        read(content).numbers("size")


def test_a_formula_that_failed_is_a_bad_cell(read):
    with pytest.raises(GazerigError, match='row 3, column "size": "#DIV/0!"'):
        read("name,size\na,1\nb,#DIV/0!\n").values("size")


def test_a_row_of_totals_is_not_taken_for_data(read):
    with pytest.raises(GazerigError, match=r'row 4, column "name": "Total".*Remove'):
        read("name,size\na,1\nb,2\nTotal,3\n")


WORDS = st.text(st.characters(codec="utf-8", categories=("L", "N", "P", "Zs")), max_size=8)


@given(
    rows=st.lists(st.tuples(WORDS, st.floats(-1e9, 1e9)), min_size=1, max_size=12),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_a_csv_writer_wrote_comes_back(tmp_path_factory, rows, separator, encoding):
    mark, text = "," if separator == ";" else ".", io.StringIO()
    cells = [(word, f"{number:.4f}".replace(".", mark)) for word, number in rows]
    csv.writer(text, delimiter=separator).writerows([("name", "size"), *cells])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode(encoding))
    table = read_table(path, ["name", "size"])
    assert list(table.cells["name"]) == [word.strip() for word, _ in rows]
    np.testing.assert_allclose(table.numbers("size"), [number for _, number in rows], atol=1e-4)


def test_a_table_of_several_megabytes_is_read_whole(read):
    """The reader gives such a table in pieces, some of them read-only."""
    table = read("name,size\n" + "".join(f"{'x' * 99},{n}.5\n" for n in range(30_000)))
    sizes = table.numbers("size")
    sizes -= 0.5
    assert sizes.tolist() == list(range(30_000))
