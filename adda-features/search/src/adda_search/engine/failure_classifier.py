"""Where evaluations fail or are flagged infeasible: a Gaussian process classifier, by expectation propagation.

See Rasmussen and Williams 2006, section 3.6. All sites are updated together, with damping.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

from adda_search.engine.cube import Array
from adda_search.engine.gaussian_process import Inputs, inverse_root, matern

# The weight of the Matérn part, its inverse length, and the label noise: a clean edge, patches, and chance.
SHAPES = ((0.1, 0.5, 1e-6), (3.0, 1.5, 1e-4), (0.3, 0.7, 3.0))
_SWEEPS, _DAMPING = 12, 0.6


class FailureClassifier:
    """Predicts a hidden quantity that is at most `level` where a design succeeds, so it serves as a constraint."""

    level = 0.0

    def __init__(self, inputs: Inputs, succeeded: NDArray[np.bool_], shape: int) -> None:
        self.shape = shape
        self._weight, self._sharpness, noise = SHAPES[shape]
        self._z = self._embed(inputs)
        covariance = self._covariance(self._z, self._z)
        labels = np.where(succeeded, -1.0, 1.0)
        precision, shift = np.zeros(len(succeeded)), np.zeros(len(succeeded))
        mean, variance = np.zeros(len(succeeded)), covariance.diagonal()
        for _ in range(_SWEEPS):
            # Each design's prediction from all the others, and then the site that matches its own label.
            others_variance = 1 / np.maximum(1 / variance - precision, 1e-6)
            others_mean = others_variance * (mean / variance - shift)
            deviation = np.sqrt(others_variance + noise)
            margin = np.maximum(labels * others_mean / deviation, -30)
            log_chance = log_ndtr(margin)
            ratio = np.exp(-(margin**2) / 2 - log_chance) / np.sqrt(2 * np.pi)
            shrink = ratio * (margin + ratio) / deviation**2
            wanted = shrink / np.maximum(1 - shrink * others_variance, 1e-6)
            pull = wanted * others_mean + labels * ratio / deviation * (1 + wanted * others_variance)
            precision += _DAMPING * (wanted - precision)
            shift += _DAMPING * (pull - shift)
            scale = np.sqrt(precision)
            self._root = inverse_root(np.eye(len(succeeded)) + scale[:, None] * covariance * scale) * scale
            explained = self._root @ covariance
            self._weights = shift - self._root.T @ (explained @ shift)
            mean = covariance @ self._weights
            variance = np.maximum(covariance.diagonal() - (explained * explained).sum(axis=0), 1e-10)
        self._noise = noise
        self.held_out_score = float(log_chance.sum())

    def _embed(self, inputs: Inputs) -> Array:
        z: Array = inputs.linear / np.sqrt(inputs.linear.shape[1])
        return z

    def _covariance(self, a: Array, b: Array) -> Array:
        products, sharpness = a @ b.T, self._sharpness
        rough = matern(a * sharpness, b * sharpness, products * sharpness**2)[0]
        covariance: Array = 1 + products * (2 + 0.1 * products) + self._weight * rough
        return covariance

    def predict(self, inputs: Inputs) -> tuple[Array, Array]:
        z = self._embed(inputs)
        covariance = self._covariance(z, self._z)
        explained = covariance @ self._root.T
        squared = (z * z).sum(axis=1)
        variance = 1 + squared * (2 + 0.1 * squared) + self._weight - (explained * explained).sum(axis=1)
        return covariance @ self._weights, np.sqrt(np.maximum(variance, 0) + self._noise)
