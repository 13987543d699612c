"""What the console costs the participant, how far behind it is, and how fast a replay opens.

    python benchmarks/console.py

The frames are counted by an emulated photodiode, on an emulated 60 Hz monitor that the console
shares. The observer and the tracker are simulated. It takes about three minutes, on Linux.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path

import numpy as np

import gazerig
from gazerig.gui import app
from gazerig.gui.live.run import LiveRun
from gazerig.gui.window import Console
from gazerig.sessions import folders
from gazerig.sessions.store import write_session

CHECKOUT = Path(__file__).parents[1]
RIG = Path(os.environ.get("GAZERIG_SHARED", CHECKOUT.parent / "shared")).resolve() / "rig"
FRAMES = 450
PHASES = ("console open", "frozen for 5 s", "killed, attached again", "no console", "no console")
MYSELF = [sys.executable, __file__]
PROTOCOL = f"""
paradigm = "itti2005"
calibration = "procedure.toml"
stimuli.source = "stimuli"
order.repeats = {len(PHASES)}
parameters.cross_blink_s = 0.2
saliency.preset = "itti2005"
"""


def run_command(lab: Path, out: str, *more: str) -> list[object]:
    files = [lab / "study.toml", "--rig", lab / "rig.toml", "--out", lab / out]
    return [sys.executable, "-m", "gazerig", "run", *files, "--participant", "P01", *more]


def make_lab(lab: Path) -> None:
    import photodiode

    (lab / "stimuli").mkdir()
    photodiode.write_clip(str(lab / "stimuli" / "numbered.mpg"), "640x480", "30", FRAMES)
    (lab / "study.toml").write_text(PROTOCOL, "utf-8")
    (lab / "procedure.toml").write_text("targets.cross_s = 0\nvalidation.points = 0\n", "utf-8")
    rig = (CHECKOUT / "hardware" / "simulated.toml").read_text("utf-8")
    (lab / "rig.toml").write_text(rig.replace("60.27", "60"), "utf-8")


def watched_console(folder: Path, log: Path) -> None:
    """The real console, noting after each picture when its newest sample arrived."""

    class Watched(Console):
        def attach(self, folder: Path) -> None:
            super().attach(folder)
            live, paint_over = self.live, self.live.view.paint_over

            def noting(painter: object) -> None:
                paint_over(painter)
                newest_s = min(live.run.now_s, live.run.recent["arrival_s"][-1])
                print(time.perf_counter(), newest_s, time.process_time(), file=file, flush=True)

            live.view.paint_over = noting

    with log.open("a", encoding="ascii") as file:
        app.Console = Watched
        app.main(folder, None)


def operate(lab: Path) -> None:
    """Run the session, doing to the console in each trial what its phase says."""
    runner = subprocess.Popen(run_command(lab, "live"), stdout=subprocess.DEVNULL)
    consoles: list[subprocess.Popen] = []

    def wait_for(condition) -> None:
        while not condition():
            if runner.poll() is not None:
                sys.exit("The run ended early.")
            time.sleep(0.2)

    def reached(trial: int, frame: int) -> bool:
        run.read()
        return run.has_begun and (run.flip["trial"], run.flip["stimulus_frame"]) >= (trial, frame)

    def open_console() -> None:
        log = lab / f"console{len(consoles)}.txt"
        consoles.append(subprocess.Popen([*MYSELF, "console", run.folder, log]))

    try:
        wait_for(lambda: any(lab.glob(f"live/*/{folders.JOURNALS}/*.journal")))
        run = LiveRun(next(lab.glob("live/*")))
        open_console()
        wait_for(lambda: reached(2, 100))
        consoles[0].send_signal(signal.SIGSTOP)
        time.sleep(5)
        consoles[0].send_signal(signal.SIGCONT)
        wait_for(lambda: reached(3, 60))
        consoles[0].kill()
        open_console()
        wait_for(lambda: reached(4, -1))
        consoles[1].kill()
        runner.wait()
    finally:
        for process in (runner, *consoles):
            process.kill()
            process.wait()


def measure_live(lab: Path) -> None:
    import photodiode

    log = lab / "seen.log"
    subprocess.run([RIG / "monitor", "60", "1366x768", log, *MYSELF, "operate", lab], check=True)
    (session,) = gazerig.load_all(lab / "live")
    seen = [(photodiode.number_of(row), retrace) for retrace, _, _, row in photodiode.swaps(log)]
    clips = [list(run) for is_clip, run in groupby(seen, lambda s: s[0] is not None) if is_clip]
    print(f"{'':24}{'never shown':>12}{'missed retraces':>17}{'samples lost':>14}")
    for trial, (phase, clip) in enumerate(zip(PHASES, clips, strict=True), 1):
        numbers, retraces = np.transpose(clip)
        lost = (session.samples.missing[session.samples.trial == trial] == "link lost").sum()
        missed = (np.diff(retraces) - 1).sum()
        print(f"{phase:24}{FRAMES - len(set(numbers)):12}{missed:17}{lost:14}")

    first = np.loadtxt(lab / "console0.txt").reshape(-1, 3)
    second = [line for log in lab.glob("console1.txt") for line in log.read_bytes().splitlines()]
    trial = session.trials.iloc[0]
    steady = (first[:, 0] > trial.onset_s) & (first[:, 0] < trial.offset_s)
    if steady.sum() < 2:
        print("The console drew nothing in its trial. Run this on a quiet machine.")
        return
    drawn_s, newest_s, cpu_s = first[steady].T
    ages = {"as drawn": drawn_s - newest_s, "when replaced": drawn_s[1:] - newest_s[:-1]}
    for when, age_s in ages.items():
        figures = "median {:.0f} ms, 95% {:.0f}, worst {:.0f}"
        print(
            f"Age of the view {when}:", figures.format(*np.percentile(age_s * 1e3, [50, 95, 100]))
        )
    print(f"The console used {np.ptp(cpu_s) / np.ptp(drawn_s):.0%} of a core.")
    print(f"The second console drew {len(second)} pictures of the running session.")


def write_hour(short: gazerig.Session, folder: Path, as_one_trial: bool) -> None:
    """A short session's tables, repeated until they last an hour."""
    span_s, trials = np.ptp(short.samples.time_s) + 1 / 240, len(short.trials)
    names = ["samples"] if as_one_trial else ["samples", "frames", "scenes", "trials", "messages"]
    info = short.info.model_copy(update={"source": "table"} if as_one_trial else {})
    folder.mkdir(parents=True)
    with write_session(folder, info) as writer:
        writer.append("segments", short.table("segments"))
        for name in names:
            table = short.table(name)
            codes = {c: table[c].cat.codes for c in table.select_dtypes("category")}
            times = table.filter(regex="^(time|start|onset|offset|end)_s$")
            for lap in range(int(np.ceil(3600 / span_s))):
                numbers = np.where(table.trial > 0, table.trial + lap * trials, -1)
                shifted = dict((times + lap * span_s).items())
                writer.append(
                    name, table.assign(**codes, **shifted, trial=-1 if as_one_trial else numbers)
                )


def measure_replay(lab: Path) -> None:
    qt, random = app.make_app(), np.random.default_rng(0)
    console = Console(None)
    console.show()
    qt.processEvents()

    def timed_ms(act, *arguments) -> np.ndarray:
        """By the clock, and in this thread's processor time."""
        start_s = time.perf_counter(), time.thread_time()
        act(*arguments)
        qt.processEvents()  # which paints it
        return np.subtract((time.perf_counter(), time.thread_time()), start_s) * 1e3

    def said(times_ms: np.ndarray) -> str:
        return "{:.0f} ms ({:.0f} of CPU)".format(*times_ms)

    replay, player = console.replay, console.replay.player
    replay.sessions.measure = lambda: None  # a thread that would be timed with what follows
    for name in ("many trials", "one trial"):
        print(f"An hour in {name}: opens in {said(timed_ms(console.open, lab / name / 'hour'))}.")
        spent_ms = {"A seek": [], "Another trial": []}
        for _ in range(12):
            if replay.trials.count() > 1:
                place = int(random.integers(replay.trials.count()))
                spent_ms["Another trial"].append(timed_ms(replay.trials.setCurrentRow, place))
            times_s = random.uniform(0, player.trial.end_s, 5)
            spent_ms["A seek"] += [timed_ms(player.seek, time_s) for time_s in times_s]
        for what, spent in spent_ms.items():
            if spent:
                print(
                    f"  {what}: median {said(np.median(spent, 0))}, worst {said(np.max(spent, 0))}."
                )


def main() -> None:
    if not (RIG / "monitor").is_file():
        print(f"Skipped: there is no emulated monitor in {RIG}. Set GAZERIG_SHARED.")
        return
    sys.path.insert(0, str(RIG))
    with tempfile.TemporaryDirectory() as folder:
        make_lab(lab := Path(folder))
        measure_live(lab)
        (short,) = gazerig.load_all(lab / "live")
        write_hour(short, lab / "many trials" / "hour", as_one_trial=False)
        write_hour(short, lab / "one trial" / "hour", as_one_trial=True)
        screen = ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24 -nolisten tcp -noreset"]
        sys.stdout.flush()
        subprocess.run([*screen, *MYSELF, "replay", lab], check=True)


if __name__ == "__main__":
    jobs = {"operate": operate, "console": watched_console, "replay": measure_replay}
    jobs[sys.argv[1]](*map(Path, sys.argv[2:])) if sys.argv[1:] else main()
