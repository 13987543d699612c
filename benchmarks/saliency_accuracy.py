"""How well each preset predicts fixations on the OSIE photographs (Xu et al. 2014).

    python benchmarks/saliency_accuracy.py

Maps are enlarged bilinearly to the image, with no blur and no centre bias. AUC sets fixated
pixels against all pixels; shuffled AUC against the fixations on the other images. Each figure is
the mean over images, with its standard error.
"""

import sys

import cv2
import numpy as np
import pandas as pd
from bench import SHARED

from gazerig.saliency import ITTI_2005, PARKHURST_2002, read_image, still_map


def centre_bias(rgb):
    """A Gaussian whose sigma is a quarter of each side."""
    y, x = (np.linspace(-2, 2, side) for side in rgb.shape[:2])
    return np.exp(-0.5 * np.add.outer(y**2, x**2))


MODELS = {
    "parkhurst2002": lambda rgb: still_map(rgb, PARKHURST_2002),
    "itti2005": lambda rgb: still_map(rgb, ITTI_2005),
    "centre bias": centre_bias,
}


def auc(fixated, controls):
    """The chance that a fixated value beats a control; a tie counts half."""
    controls = np.sort(controls, axis=None)
    below = np.searchsorted(controls, fixated) + np.searchsorted(controls, fixated, "right")
    return below.mean() / (2 * controls.size)


def main():
    osie = SHARED / "data/osie"
    if not osie.is_dir():
        print(f"Skipped: needs the OSIE data. Set GAZERIG_SHARED (not found at {SHARED}).")
        sys.exit()
    fixations = pd.read_csv(osie / "fixations.csv")
    scores = []
    for name in fixations.stimulus.unique():
        rgb, is_own = read_image(osie / "images" / name), (fixations.stimulus == name).to_numpy()
        height, width = rgb.shape[:2]
        rows = fixations.y_px.clip(0, height - 1).to_numpy(int)
        columns = fixations.x_px.clip(0, width - 1).to_numpy(int)
        for model, predict in MODELS.items():
            saliency = cv2.resize(predict(rgb).astype(np.float32), (width, height))
            values = saliency[rows, columns]
            own, others = values[is_own], values[~is_own]
            nss = (own.mean() - saliency.mean()) / saliency.std()
            scores.append((model, auc(own, saliency), auc(own, others), nss))
    table = pd.DataFrame(scores, columns=["model", "AUC", "shuffled AUC", "NSS"])
    print(f"OSIE: {fixations.stimulus.nunique()} images, {len(fixations):,} fixations")
    summary = table.groupby("model", sort=False).agg(["mean", "sem"])
    print(summary.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
