"""Itti (2005): saliency at the targets of saccades on video."""
