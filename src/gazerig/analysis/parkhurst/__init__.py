"""Parkhurst, Law and Niebur (2002): saliency at fixations on images."""
