"""The default method."""

from gazerig.gaze.methods import Adaptive, Parkhurst2002
from gazerig.gaze.published import parkhurst2002
from gazerig.gaze.trace import Labelled, Trace


def adaptive(trace: Trace, settings: Adaptive) -> Labelled:
    """A plain speed threshold."""
    plain = Parkhurst2002(saccade_deg_s=settings.min_peak_deg_s, min_fixation_s=0)
    return parkhurst2002(trace, plain)
