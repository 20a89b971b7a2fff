"""A Gaussian process for one output.

The kernel is a Matérn 5/2 plus a linear and a quadratic trend, all in one learned metric. The likelihood also
chooses how to warp the output, and how far to bend positive inputs towards a log scale.
"""

import copy
import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from adda_search.cube import Array
from adda_search.warps import warps

# The parameters are these four, then a log inverse length for each feature, then the shear of the metric.
LINEAR, QUADRATIC, NOISE, BEND, LENGTHS = range(5)
SHEAR = 0.3
SPREAD = 1.0


@dataclass(frozen=True)
class Inputs:
    """Centred and scaled features, and what a full bend adds to them."""

    straight: Array
    bend: Array


def matern(a: Array, b: Array, products: Array) -> tuple[Array, Array]:
    """The kernel between rows, given their dot products, and its slope against the squared distance."""
    squared = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * products
    r = np.sqrt(5 * np.maximum(squared, 0))
    decay = np.exp(-r)
    near = (1 + r) * decay
    return near + r * r * decay / 3, -5 / 6 * near


def inverse_root(matrix: Array) -> Array:
    """The inverse of the lower Cholesky factor, with as much jitter as rounding makes necessary."""
    root, failed = lapack.dpotrf(matrix, lower=1)
    for exponent in range(-13, 1, 2):
        if not failed:
            break
        root, failed = lapack.dpotrf(matrix + 10.0**exponent * np.diag(matrix.diagonal()), lower=1)
    return np.asarray(lapack.dtrtri(root, lower=1)[0])


class Process:
    """Predicts in warped, standardised units: `targets` are the values in them, and `level` is the bound."""

    def __init__(
        self, inputs: Inputs, values: Array, counts: Array, level: float | None, *, sheared: int, warped: bool
    ) -> None:
        """The metric may mix the first `sheared` features, so that it can follow slanted valleys."""
        self._inputs = inputs
        self._counts = counts
        self._width = inputs.straight.shape[1]
        self._sheared = sheared
        self._warped, self._levels, self._jacobians = (
            each[..., : None if warped else 1] for each in warps(values, level)
        )
        self._stacked = np.column_stack([np.ones(len(values)), self._warped])
        self._usual_length = -0.5 * math.log(self._width) - 0.7

    def fit(self, start: Array | None, steps: int, *, restart: bool) -> Self:
        """Takes up to `steps` from `start`. A restart also tries from the defaults, and keeps the likelier."""
        shears = self._sheared**2
        default = np.concatenate([[-1, -2, -8, 0.5], np.full(self._width, self._usual_length), np.zeros(shears)])
        bounds = [(-8, 12), (-10, 12), (-23, 3), (0, 1)] + [(-9, 4)] * self._width + [(-5, 5)] * shears
        plans = [] if start is None else [(start, steps)]
        if start is None or restart:
            plans.append((default, 25))
        if start is not None and not steps:
            self.parameters = start
        else:
            fits = [
                minimize(self._loss, x, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": n, "ftol": 1e-5})
                for x, n in plans
            ]
            self.parameters = min(fits, key=lambda fit: fit.fun).x
        self._settle()
        return self

    def _shear(self, parameters: Array) -> Array:
        shear, size = np.eye(self._width), self._sheared
        shear[:size, :size] += SHEAR * parameters[LENGTHS + self._width :].reshape(size, size)
        return shear

    def _solve(self, parameters: Array, covariance: Array) -> tuple[Array, int, float, float, Array, float]:
        """The inverse root, the likeliest warp, its mean, variance and weights, and the negative log likelihood."""
        size = len(covariance)
        covariance.flat[:: size + 1] += math.exp(parameters[NOISE]) / self._counts + 1e-13 * covariance.diagonal()
        root = inverse_root(covariance)
        whitened = root @ self._stacked
        ones = whitened[:, 0]
        means = ones @ whitened[:, 1:] / (ones @ ones)
        residuals = whitened[:, 1:] - ones[:, None] * means
        variances = (residuals * residuals).sum(axis=0) / size + 1e-30
        losses = size / 2 * np.log(variances) - self._jacobians + self._jacobians[0]
        warp = int(losses.argmin())
        loss = losses[warp] - np.log(root.diagonal()).sum()
        return root, warp, means[warp], variances[warp], root.T @ residuals[:, warp], loss

    def _loss(self, parameters: Array) -> tuple[float, Array]:
        """The negative log posterior and its gradient."""
        lengths, shears = parameters[LENGTHS : LENGTHS + self._width], parameters[LENGTHS + self._width :]
        linear, quadratic, noise = np.exp(parameters[:BEND])
        scales, shear = np.exp(lengths), self._shear(parameters)
        x = self._inputs.straight + parameters[BEND] * self._inputs.bend
        z = x @ shear * scales
        products = z @ z.T
        kernel, slope = matern(z, z, products)
        root, _, _, variance, weights, loss = self._solve(
            parameters, kernel + products * (linear + quadratic * products)
        )
        by_kernel = 0.5 * (root.T @ root - np.outer(weights, weights / variance))
        slope *= by_kernel
        by_products = by_kernel * products
        by_z = (2 * linear * by_kernel + 4 * quadratic * by_products - 4 * slope) @ z
        by_z += 4 * slope.sum(axis=1)[:, None] * z
        by_shear = x.T @ by_z * scales

        offset, apart = lengths.mean() - self._usual_length, (lengths - lengths.mean()) / SPREAD
        # The prior on the differences between lengths has heavy tails: some variables hardly matter.
        loss += offset**2 / 2 + 2 * np.log1p(apart**2 / 3).sum() + shears @ shears / 2
        loss += (parameters[:NOISE] ** 2).sum() / 50 + 0.05 * parameters[NOISE] + noise
        pull = 4 * apart / (3 + apart**2) / SPREAD
        head = [
            linear * by_products.sum() + parameters[LINEAR] / 25,
            quadratic * np.vdot(by_products, products) + parameters[QUADRATIC] / 25,
            noise * (by_kernel.diagonal() / self._counts).sum() + 0.05 + noise,
            np.vdot(by_z, self._inputs.bend @ shear * scales),
        ]
        by_lengths = (by_z * z).sum(axis=0) + offset / self._width + pull - pull.mean()
        by_shears = SHEAR * by_shear[: self._sheared, : self._sheared].ravel() + shears
        return loss, np.concatenate([head, by_lengths, by_shears])

    def _settle(self) -> None:
        parameters = self.parameters
        self.metric = self._shear(parameters) * np.exp(parameters[LENGTHS : LENGTHS + self._width])
        self._linear, self._quadratic = np.exp(parameters[:NOISE])
        self._z = self._embed(self._inputs)
        self._root, warp, self._mean, self._variance, self._weights, _ = self._solve(
            parameters, self._covariance(self._z, self._z)
        )
        self._anchors = self._z
        self.targets: Array = self._warped[:, warp]
        self.level = float(self._levels[warp])
        self.noise = math.sqrt(math.exp(parameters[NOISE]) * self._variance)
        self.held_out_errors: Array = self._weights / (self._root**2).sum(axis=0)

    def _embed(self, inputs: Inputs) -> Array:
        z: Array = (inputs.straight + self.parameters[BEND] * inputs.bend) @ self.metric
        return z

    def _covariance(self, a: Array, b: Array) -> Array:
        products = a @ b.T
        covariance: Array = matern(a, b, products)[0] + products * (self._linear + self._quadratic * products)
        return covariance

    def expecting(self, inputs: Inputs) -> Self:
        """A copy that is as sure at these inputs as if they had been evaluated, with the same means."""
        other = copy.copy(self)
        other._anchors = np.vstack([self._z, self._embed(inputs)])
        covariance = self._covariance(other._anchors, other._anchors)
        counts = np.concatenate([self._counts, np.ones(len(inputs.straight))])
        noise = math.exp(self.parameters[NOISE]) / counts + 1e-13 * covariance.diagonal()
        other._root = inverse_root(covariance + np.diag(noise))
        return other

    def predict(self, inputs: Inputs) -> tuple[Array, Array]:
        """The mean and the standard deviation, without noise."""
        z = self._embed(inputs)
        covariance = self._covariance(z, self._anchors)
        explained = covariance @ self._root.T
        squared = (z * z).sum(axis=1)
        prior = 1 + squared * (self._linear + self._quadratic * squared)
        variance = np.maximum(prior - (explained * explained).sum(axis=1), 1e-14 * prior)
        return self._mean + covariance[:, : len(self._z)] @ self._weights, np.sqrt(self._variance * variance)
