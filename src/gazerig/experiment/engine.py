"""The frame loop. It shows what a paradigm yields and records everything, on any rig."""

from collections.abc import Sequence

from gazerig.core.arrays import Records
from gazerig.core.devices import (
    OPERATOR_KEYS,
    Flip,
    FrameShown,
    Message,
    Rig,
    SaccadeLanded,
    SaccadeScore,
    SaliencyMap,
    Shown,
)
from gazerig.core.errors import GazerigError
from gazerig.core.scene import Item, Picture, Scene, describe
from gazerig.core.worker import WorkerError
from gazerig.experiment.design import Design
from gazerig.experiment.live_gaze import LiveGaze
from gazerig.experiment.tick import (
    Steps,
    Tick,
    checked_scene,
    forgive_forgotten_steps,
    refuse_forgotten_steps,
)
from gazerig.sessions.layout import NONE
from gazerig.sessions.records import Recorder


class StoppedError(Exception):
    """The operator or the system ended the run; the message says which."""


class Engine:
    def __init__(self, design: Design, rig: Rig, recorder: Recorder) -> None:
        self.design, self.recorder = design, recorder
        self.gaze = LiveGaze(design.screen, design.protocol.stale_gaze_s)
        self.gaze.expects_samples = not design.tracker_calibrates
        self.ask_tracker = rig.ask_tracker
        self.escape_stops = True  # but in a tracker's set-up it is the tracker's key
        self._rig, self._saliency = rig, rig.saliency
        self._prepared: dict[Item, int] = {}  # pictures, each with the frame that it has reached
        self._preparing: list[Picture] = []
        self._scene: Scene | None = None
        self._tick: Tick | None = None
        self._retrace: int | None = None
        self._stimulus: Picture | None = None
        self._stimulus_frame = NONE
        self._map: SaliencyMap | None = None

    @property
    def tick(self) -> Tick:
        """The latest."""
        assert self._tick
        return self._tick

    def enter_trial(self, trial: int, stimulus: Picture | None) -> None:
        """Count the coming flips as a trial's, or with `NONE` as no trial's."""
        self.recorder.trial, self._stimulus = trial, stimulus
        self._stimulus_frame, self._map, self._scene = NONE, None, None

    def prepare(self, items: Sequence[Item]) -> None:
        """As `Display.prepare`. A clip that is prepared again starts again."""
        if not items:
            self._prepared, self._preparing = {}, []
        for picture in (item for item in items if isinstance(item, Picture)):
            self._prepared.pop(picture, None)
            self._preparing.append(picture)
        self._rig.display.prepare(items)

    def run(self, paradigm: Steps[None]) -> None:
        """Run a paradigm to its end."""
        forgive_forgotten_steps()
        try:
            scene = next(paradigm)
            while True:
                refuse_forgotten_steps()
                self._tick = self._present(checked_scene(scene))
                scene = paradigm.send(self._tick)
        except StopIteration:
            refuse_forgotten_steps()
        finally:
            paradigm.close()

    def _present(self, scene: Scene) -> Tick:
        self._check_pictures(scene)
        flip = self._rig.display.show(scene)
        while flip.ready and self._preparing:
            self._prepared[self._preparing.pop()] = 0
        previous, self._scene = self._scene, scene
        is_new = previous is None or scene.differs_from(previous)
        marker = None if previous and previous.marker == scene.marker else scene.marker
        for listener in self._rig.listeners:
            listener(Shown(scene, flip, is_new, marker, self.recorder.trial, self._map))
        stimulus_frame = self._record(scene, flip, is_new)
        missed = 0 if self._retrace is None else max(0, flip.retrace - self._retrace - 1)
        self._retrace = flip.retrace
        if scene.follows_gaze or scene.awaits:
            self._rig.display.wait_to_draw()

        samples = self.gaze.take(self._rig.tracker.read(), self.recorder.tick)
        if len(samples):
            self.recorder.samples(samples)
            if samples["eye"][0] != samples["eye"][-1]:
                samples = samples[samples["eye"] == samples["eye"][-1]]
        messages = self._read_messages()
        self._follow_saliency(flip, stimulus_frame, samples)
        self.recorder.journal.check()
        return Tick(
            time_s=flip.measured_s,
            missed=missed,
            frame=flip.frame,
            ready=flip.ready,
            samples=samples,
            gaze_px=self.gaze.position_px(flip.measured_s),
            link_lost=self._check_link(flip),
            keys=tuple(message for message in messages if message.kind == "key"),
            commands=tuple(message.text for message in messages if message.kind == "command"),
            saliency=self._map,
            screen=self.design.screen,
            refresh_hz=self.design.refresh_hz,
            reports=tuple(message.text for message in messages if message.kind == "tracker"),
        )

    def _check_pictures(self, scene: Scene) -> None:
        for picture in scene.pictures:
            frame = scene.frame if picture.is_clip else 0
            if not self._prepared.get(picture, frame + 1) <= frame < picture.media.frame_count:
                raise GazerigError(
                    f"Frame {frame} of {picture.media.name} is not ready to be shown. Before a "
                    "picture is shown, and before a clip is shown again, run "
                    "`yield from trial.prepare(picture)`."
                )
            self._prepared[picture] = frame

    def _record(self, scene: Scene, flip: Flip, is_new: bool) -> int:
        """Log a flip, and return the frame of the trial's stimulus that it showed."""
        recorder, stimulus = self.recorder, self._stimulus
        stimulus_frame = NONE
        if stimulus in scene.pictures:
            stimulus_frame = flip.frame if stimulus and stimulus.is_clip else 0
        used_gaze = scene.follows_gaze and self._tick and self._tick.gaze_px
        recorder.flip(flip, stimulus_frame, recorder.sample_count - 1 if used_gaze else NONE)
        if is_new:
            recorder.row(
                "scenes",
                tick=recorder.tick,
                trial=recorder.trial,
                label=scene.label,
                marker=NONE if scene.marker is None else scene.marker,
                asked_s=scene.asked_s,
                items=describe(scene),
            )
        return stimulus_frame

    def _read_messages(self) -> list[Message]:
        messages = [message for read in self._rig.inputs for message in read()]
        for index, message in enumerate(messages):
            if not self.escape_stops and message.text == OPERATOR_KEYS["escape"]:
                messages[index] = message = message._replace(kind="key", text="escape")
            self.recorder.message(*message)
        for message in messages:
            word, _, rest = message.text.partition(" ")
            if message.kind == "command" and word == "note":
                self.recorder.message("note", rest, message.time_s)
            elif message.kind == "command" and word == "stop":
                raise StoppedError(f"Stopped {rest or 'by the operator'}.")
            elif message.kind == "tracker" and word == "failed":
                raise GazerigError(f"The tracker failed: {rest}. Check its cable and its PC.")
        return messages

    def _check_link(self, flip: Flip) -> bool:
        is_lost = self.gaze.link_is_lost(flip.measured_s)
        if is_lost != bool(self._tick and self._tick.link_lost):
            self.recorder.message("link", "lost" if is_lost else "restored")
        return is_lost

    def _follow_saliency(self, flip: Flip, stimulus_frame: int, samples: Records) -> None:
        """Ask about this flip's frame and saccades, and take in the answers to earlier ones."""
        is_new_frame = stimulus_frame not in (NONE, self._stimulus_frame)
        if is_new_frame:
            self._stimulus_frame = stimulus_frame
        if self._saliency is None:
            return
        trial = self.recorder.trial
        if self._stimulus and stimulus_frame != NONE:
            if is_new_frame:
                blanked = self.gaze.is_blinking and self._stimulus.is_clip
                shown = FrameShown(trial, self._stimulus, stimulus_frame, blanked, flip.measured_s)
                self._saliency.ask(shown)
            for onset_s, landing_px in self.gaze.landings(samples):
                self._saliency.ask(SaccadeLanded(trial, onset_s, landing_px))
        self.take_saliency()

    def take_saliency(self, all_of_it: bool = False) -> None:
        """Record the worker's answers. Its death ends the online maps, and nothing else."""
        try:
            answers = self._saliency.answers(all_of_it) if self._saliency else []
        except WorkerError as error:
            self._saliency, self._map, answers = None, None, []
            self.recorder.message("saliency", "ended")
            self.recorder.message("warning", f"{error} Analysis will compute the missing maps.")
        for answer in answers:
            if isinstance(answer, SaccadeScore):
                self.recorder.row("online_scores", **answer._asdict())
            else:
                self.recorder.saliency(answer)
                self._map = answer if answer.trial == self.recorder.trial else self._map
