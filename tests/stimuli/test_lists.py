import unicodedata

import pytest

from gazerig import GazerigError
from gazerig.stimuli.lists import read_stimuli


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def read_list(folder, text, encoding="utf-8"):
    (folder / "list.csv").write_bytes(text.encode(encoding))
    return read_stimuli(folder / "list.csv")


def test_subfolders_are_classes(tmp_path):
    touch(tmp_path, "fractals/a1.png", "homes/a1.JPG", "beverly01.mpg", "notes.txt", "._x.png")
    assert [(each.name, each.stimulus_class) for each in read_stimuli(tmp_path)] == [
        ("beverly01.mpg", "beverly"),
        ("fractals/a1.png", "fractals"),
        ("homes/a1.JPG", "homes"),
    ]


def test_conditions_saved_by_excel(tmp_path):
    touch(tmp_path, "猫.png", "pics/b.png", "c.png")
    rows = ["image file;duration;ID", "猫.png;5,0;007", "pics\\b.png;5,0;008", "c.png;5,0;010"]
    stimuli = read_list(tmp_path, "\r\n".join(rows + [";;"] * 60), "utf-8-sig")
    assert [each.name for each in stimuli] == ["猫.png", "pics/b.png", "c.png"]
    assert all(each.path.is_file() for each in stimuli)
    assert [each.variables for each in stimuli] == [
        {"duration": 5.0, "ID": text} for text in ("007", "008", "010")
    ]


def test_a_listed_class_comes_before_the_subfolder(tmp_path):
    touch(tmp_path, "clips/a.mpg", "clips/b.mpg")
    stimuli = read_list(tmp_path, "Clip,Class\nclips/a.mpg,outdoor\nclips/b.mpg,\n")
    assert [each.stimulus_class for each in stimuli] == ["outdoor", "clips"]


def test_every_missing_file_is_named_at_once(tmp_path):
    touch(tmp_path, "clips/beverly01.mpg")
    with pytest.raises(GazerigError) as refusal:
        read_list(tmp_path, "clip,n\nclips/beverly1.mpg,1\nclips/beverly01.mpg,2\n\nzz.avi,3\n,4\n")
    first, second, third = str(refusal.value).splitlines()
    assert first.endswith(
        'row 2: "clips/beverly1.mpg" was not found. Did you mean "clips/beverly01.mpg"?'
    )
    assert 'row 5: "zz.avi"' in second
    assert 'row 6, column "clip"' in third


def test_accents_match_however_the_system_spells_them(tmp_path):
    touch(tmp_path, unicodedata.normalize("NFD", "café.png"))
    assert read_list(tmp_path, "file\ncafé.png\n")[0].path.is_file()


@pytest.mark.parametrize("header", ["word", "stimulus"])
def test_a_table_without_files_is_plain_conditions(tmp_path, header):
    stimuli = read_list(tmp_path, f"{header},side\nimage,-1\ncat,1\n")
    assert [(each.name, each.path, each.variables) for each in stimuli] == [
        ("", None, {header: "image", "side": -1}),
        ("", None, {header: "cat", "side": 1}),
    ]


def test_psychopys_own_sheets(shared):
    def variables(name):
        return [each.variables for each in read_stimuli(shared / "data/conditions/tests" / name)]

    plain = variables("trialTypes.xlsx")
    assert [row["float"] for row in plain] == [1.1, 2, "", 3.5, 2.1, 1]
    assert variables("trialTypes.csv") == variables("trialTypes_eu.csv") == plain
    assert variables("trialsBlankCols.xlsx")[0] == plain[0]
    assert len(variables("ghost_trialTypes.xlsx")) == 6
    assert "גיליון" in variables("right_to_left_unidcode.xlsx")[0]["question"]
