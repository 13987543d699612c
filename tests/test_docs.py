"""Runs each `gazerig` command and each block of Python in the manual, a page at a time.

Runs are made mock runs, and every rig is given a simulated observer, so no device is opened.
"""

import gzip
import re
import shlex
import shutil
import tomllib
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from clip_files import moving_square, write_clip
from labs import CHECKOUT
from PIL import Image
from typer.testing import CliRunner

from gazerig.cli.app import app
from gazerig.runtime.lab import init_lab
from gazerig.runtime.run import run_session
from gazerig.runtime.study import read_study

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:^`(\S+)`:\n\n)?^```(\w*)\n(.*?)^```", re.M | re.S)
ASC = (
    "MSG 999 GAZE_COORDS 0 0 639 479\nSTART 1000 LEFT SAMPLES\nSAMPLES GAZE LEFT RATE 1000.00\n"
    + "".join(f"{1000 + n}\t320.0\t240.0\t900.0\t...\n" for n in range(50))
    + "END 1050 SAMPLES RES 24.0 24.0\n"
)
FILES = {
    "p01.asc": ASC,
    "fixations.csv": "participant,stimulus,x_px,y_px,duration_ms\n01,photo.jpg,30,40,200\n",
    "tobii.tsv": "Recording timestamp\tGaze point X\tGaze point Y\n0\t5\t6\n8333\t7\t8\n",
    "regions.csv": "region,left_px,top_px,width_px,height_px\nleft half,0,0,320,480\n",
}


@pytest.fixture(scope="module")
def furnished_lab(tmp_path_factory):
    """The shipped lab, on shorter stimuli, with the files and sessions that the pages speak of."""
    lab = tmp_path_factory.mktemp("docs") / "lab"
    init_lab(lab)
    for rig in lab.glob("hardware/*.toml"):
        text = re.sub(r"(?m)^address.*", "", rig.read_text("utf-8"))
        rig.write_text(text + "\n[observer]\n" * ("observer" not in tomllib.loads(text)), "utf-8")
    for folder in ("photos", "clips", "images", "maps/deepgaze"):
        (lab / folder).mkdir(parents=True)
    frames = moving_square(60, 320, 240)
    clip = write_clip(lab / "clip.mpg", frames, "mpeg1video")
    for copy in (lab / "clips/clip.mpg", *lab.glob("stimuli/generated/*.mpg")):
        shutil.copy(clip, copy)
    for folder in ("", "photos", "images"):
        Image.fromarray(frames[0]).resize((640, 480)).save(lab / folder / "photo.jpg")
    np.save(lab / "maps/deepgaze/photo.npy", np.eye(8))
    for name, text in FILES.items():
        (lab / name).write_text(text)
    (lab / "p02.asc.gz").write_bytes(gzip.compress(ASC.encode()))
    for name, stimuli in (("itti2005", "clips"), ("parkhurst2002", "photos")):
        protocol, rig = lab / f"experiment/{name}.toml", lab / "hardware/simulated.toml"
        run_session(read_study(protocol, rig, lab / stimuli, mock=True), "P00", lab / "sessions", 1)
    return lab


def arguments_of(line):
    words = shlex.split(line.replace("SESSION", "sessions/P00_itti2005_*"), comments=True)[1:]
    words = [str(path) for w in words for path in (Path().glob(w) if "*" in w else [w])]
    opens_viewer = words[0] == "replay" and not {"--verify", "--video"} & set(words)
    if opens_viewer or words[0] in ("gui", "demo", "fetch"):  # each has tests of its own
        return [*words, "--help"]
    if words[0] == "listen":
        return [*words, "--seconds", "0.5"]
    return words + ["--mock"] * (words[0] in ("run", "check"))


def has_examples(page):
    return re.search(r"(?m)^(gazerig \w+ .*--|```python)", page.read_text("utf-8"))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_the_commands_and_code_of_a_page_run(page, furnished_lab, tmp_path):
    with chdir(shutil.copytree(furnished_lab, tmp_path / "lab")):
        for name, language, text in BLOCK.findall(page.read_text("utf-8")):
            if name:
                Path(name).write_text(text, "utf-8")
            elif language == "python":
                exec(text, {"__name__": "__main__"})
            elif language == "toml":
                assert tomllib.loads(text)
            for line in re.findall(r"(?m)^gazerig .*", text.replace("\\\n", "")):
                result = CliRunner().invoke(app, arguments_of(line), catch_exceptions=False)
                assert result.exit_code == 0, f"{line}\n{result.output}"
                Path("maps.h5").unlink(missing_ok=True)  # examples are alternatives
                Path("out.mp4").unlink(missing_ok=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
