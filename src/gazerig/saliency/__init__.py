"""The saliency models of Itti (2005) and of Parkhurst, Law and Niebur (2002).

Names load on first use, so that reading a protocol's settings does not load Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazerig.saliency.batch import many_maps as many_maps
    from gazerig.saliency.compute import stimulus_maps as stimulus_maps
    from gazerig.saliency.integrator import LeakyIntegrator as LeakyIntegrator
    from gazerig.saliency.integrator import integrate as integrate
    from gazerig.saliency.maps import StimulusMaps as StimulusMaps
    from gazerig.saliency.model import VideoModel as VideoModel
    from gazerig.saliency.model import still_map as still_map
    from gazerig.saliency.model import still_maps as still_maps
    from gazerig.saliency.model import warm_up as warm_up
    from gazerig.saliency.protocol import CustomModel as CustomModel
    from gazerig.saliency.protocol import MapFolder as MapFolder
    from gazerig.saliency.protocol import Model as Model
    from gazerig.saliency.protocol import load_model as load_model
    from gazerig.saliency.sampling import aperture_maxima as aperture_maxima
    from gazerig.saliency.sampling import centre_weighted as centre_weighted
    from gazerig.saliency.sampling import fixation_weighted as fixation_weighted
    from gazerig.saliency.settings import ITTI_2005 as ITTI_2005
    from gazerig.saliency.settings import PARKHURST_2002 as PARKHURST_2002
    from gazerig.saliency.settings import ModelSettings as ModelSettings
    from gazerig.saliency.viewing import ClipViewing as ClipViewing
    from gazerig.saliency.viewing import with_blinks as with_blinks
    from gazerig.saliency.winners import scanpath as scanpath
    from gazerig.saliency.winners import video_scanpath as video_scanpath
    from gazerig.stimuli.images import read_image as read_image

_NAMES = {
    ".batch": ("many_maps",),
    ".compute": ("stimulus_maps",),
    ".integrator": ("LeakyIntegrator", "integrate"),
    ".maps": ("StimulusMaps",),
    ".model": ("VideoModel", "still_map", "still_maps", "warm_up"),
    ".protocol": ("CustomModel", "MapFolder", "Model", "load_model"),
    ".sampling": ("aperture_maxima", "centre_weighted", "fixation_weighted"),
    ".settings": ("ITTI_2005", "PARKHURST_2002", "ModelSettings"),
    ".viewing": ("ClipViewing", "with_blinks"),
    ".winners": ("scanpath", "video_scanpath"),
    "..stimuli.images": ("read_image",),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return sorted(_MODULES)
