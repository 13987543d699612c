"""Writing one session's quality report, or each of several and their overview."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from gazerig.analysis.pages.output import REPORT, write_page
from gazerig.analysis.pages.page import Page, Section, Table, Verdict
from gazerig.analysis.pages.wording import count
from gazerig.analysis.quality.page import OVERALL, session_page
from gazerig.analysis.quality.verdict import WORDS
from gazerig.analysis.regions import regions_section
from gazerig.analysis.shown import Library
from gazerig.analysis.study import session_names
from gazerig.analysis.work import Workers
from gazerig.sessions.session import Session

SESSION_COST_FRAMES, TRIAL_COST_FRAMES = 500, 3


@dataclass(frozen=True)
class _Job:
    name: str
    session: Session
    placed: pd.DataFrame
    regions: pd.DataFrame | None
    warnings: list[str]
    folder: Path


def write_reports(
    sessions: list[Session],
    library: Library,
    regions: pd.DataFrame | None,
    warnings: list[str],
    folder: Path,
    workers: Workers,
) -> Page:
    """Return the page that is `folder`'s own report, which carries the `warnings`."""
    jobs = [
        _Job(
            name,
            replace(session),
            library.placed_trials(replace(session)),
            None if regions is None else regions[regions.session == name],
            warnings if len(sessions) == 1 else [],
            folder if len(sessions) == 1 else folder / "sessions" / name,
        )
        for name, session in session_names(sessions).items()
    ]
    costs = [SESSION_COST_FRAMES + TRIAL_COST_FRAMES * len(job.placed) for job in jobs]
    pages = workers.map(_write_session, jobs, costs, "Reporting on sessions")
    if len(pages) == 1:
        return pages[0]
    overview = _overview(jobs, pages, regions).with_warnings(warnings)
    write_page(overview, folder)
    return overview


def _write_session(job: _Job) -> Page:
    """The page comes back with only its tables. Its session's samples are let go."""
    page = session_page(job.name, replace(job.session), job.placed, job.regions)
    page = page.with_warnings(job.warnings)
    write_page(page, job.folder, formats=["png"])
    tables = [block for block in page.blocks if isinstance(block, Table)]
    return replace(page, sections=[Section(page.title, tables)])


def _overview(jobs: list[_Job], pages: list[Page], regions: pd.DataFrame | None) -> Page:
    sessions = pd.concat([page.tables["session"] for page in pages], ignore_index=True)
    sessions["reasons"] = [" ".join(page.verdict.reasons) for page in pages]
    trials = pd.concat(
        page.tables["trials"].assign(
            session=job.name,
            participant=job.session.info.participant,
            first_viewing=(job.placed.viewing == 1) & ~job.placed.practice,
        )
        for job, page in zip(jobs, pages, strict=True)
    )
    shown = trials[trials.stimulus != ""]
    usable = shown.participant.where(shown.first_viewing & ~shown.excluded)
    stimuli = pd.DataFrame(
        {
            "observers": usable.groupby(shown.stimulus.to_numpy()).nunique(),
            "shown_to": shown.groupby("stimulus").participant.nunique(),
        }
    ).sort_values("observers", kind="stable")
    columns = {"session": "Session", "verdict": "Verdict", **OVERALL}
    if sessions.simulated.any():
        columns["simulated"] = "Simulated"
    links = [f"sessions/{job.name}/{REPORT}" for job in jobs]
    sections = [
        Section(
            "Sessions",
            [
                Table(
                    "sessions",
                    sessions,
                    "Every session",
                    columns,
                    "Each links to its own report.",
                    links,
                ),
                Table("trials", trials),
            ],
        ),
        _coverage(stimuli.rename_axis("stimulus").reset_index()),
    ]
    if regions is not None:
        sections.append(regions_section(regions, trials[~trials.excluded]))
    is_usable = sessions.verdict != WORDS["bad"]
    return Page(
        f"Quality of {count(len(jobs), 'session')}",
        f"{count(len(trials), 'trial')} by {count(sessions.participant.nunique(), 'participant')}.",
        sections,
        {
            "sessions": len(jobs),
            "usable": is_usable.sum(),
            "trials": len(trials),
            "trials_excluded": trials.excluded.sum(),
        },
        bool(sessions.simulated.any()),
        _verdict(sessions),
    )


def _coverage(stimuli: pd.DataFrame) -> Section:
    if stimuli.empty:
        return Section("Observers per stimulus", ["No trial had a stimulus."])
    fewest, most = stimuli.observers.min(), stimuli.observers.max()
    span = f"{fewest} to " * int(fewest < most) + count(most, "usable observer")
    columns = {"stimulus": "Stimulus", "observers": "Usable first viewings", "shown_to": "Shown to"}
    table = Table("stimuli", stimuli, "Every stimulus, the least covered first", columns)
    return Section("Observers per stimulus", [f"Each stimulus has {span}.", table])


def _verdict(sessions: pd.DataFrame) -> Verdict:
    bad, doubtful = (sessions[sessions.verdict == WORDS[level]] for level in ("bad", "caution"))
    headline = f"{len(sessions) - len(bad)} of {len(sessions)} sessions are usable"
    headline += f", {len(doubtful)} of them with care." if len(doubtful) else "."
    reasons = [f"{row.session} is not usable. {row.reasons}" for row in bad.itertuples()]
    for reason, names in doubtful.groupby("reasons", sort=False).session:
        reasons.append(
            f"{names.iloc[0] if len(names) == 1 else count(len(names), 'session')}: {reason}"
        )
    if len(bad) == len(sessions):
        return Verdict("bad", headline, reasons)
    return Verdict("caution" if reasons else "good", headline, reasons)
