"""A Gaussian process for one output.

The kernel is a Matérn 5/2 plus linear and quadratic trends, all in one learned metric, around a mean that
may rise like a bowl. The likelihood also chooses how to warp the output, and how far to bend positive inputs
towards a log scale.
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

# The parameters are these, then a log inverse length for each feature, then the shear of the metric.
LINEAR, QUADRATIC, SQUARES, NOISE, BEND, LENGTHS = range(6)
_USUAL_TRENDS, _LENGTH_SPREAD, _SHEAR_SPREAD = np.array([0, 0, -1]), 0.5, 0.06


@dataclass(frozen=True)
class Inputs:
    """Centred and scaled features, and what a full bend adds to them."""

    straight: Array
    bend: Array


@dataclass(frozen=True)
class Solution:
    """The likeliest warp, mean and scale for one covariance."""

    root: Array  # the inverse of the covariance's Cholesky factor
    warp: int
    mean: float
    bowl: float
    variance: float
    weights: Array
    loss: float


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
        self._bowled = level is None
        self._warped, self._levels, self._jacobians = (
            each[..., : None if warped else 1] for each in warps(values, level)
        )
        self._stacked = np.column_stack([np.ones((len(values), 2)), self._warped])
        self._usual_length = -0.5 * math.log(self._width) - 0.7

    def fit(self, start: Array | None, steps: int, *, restart: bool) -> Self:
        """Takes up to `steps` from `start`. A restart also tries from the defaults, and keeps the likelier."""
        shears = self._sheared**2
        default = np.concatenate([[-1, -2, -1, -8, 0.35], np.full(self._width, self._usual_length), np.zeros(shears)])
        bounds = [(-10, 12)] * 3 + [(-23, 3), (0, 1)] + [(-9, 4)] * self._width + [(-25, 25)] * shears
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
        shear[:size, :size] += _SHEAR_SPREAD * parameters[LENGTHS + self._width :].reshape(size, size)
        return shear

    def _solve(self, parameters: Array, z: Array, covariance: Array) -> Solution:
        size = len(covariance)
        covariance.flat[:: size + 1] += math.exp(parameters[NOISE]) / self._counts + 1e-13 * covariance.diagonal()
        root = inverse_root(covariance)
        self._stacked[:, 1] = (z * z).sum(axis=1)
        whitened = root @ self._stacked
        ones = whitened[:, 0]
        means = ones @ whitened[:, 1:] / (ones @ ones)
        residuals = whitened[:, 1:] - ones[:, None] * means
        bowl, residuals = residuals[:, 0], residuals[:, 1:]
        depths = np.maximum(bowl @ residuals, 0) / (bowl @ bowl + 1e-30) * (self._bowled and size > 4)
        residuals -= bowl[:, None] * depths
        variances = (residuals * residuals).sum(axis=0) / size + 1e-30
        losses = size / 2 * np.log(variances) - self._jacobians + self._jacobians[0]
        warp = int(losses.argmin())
        loss = losses[warp] - np.log(root.diagonal()).sum()
        mean = means[1 + warp] - depths[warp] * means[0]
        return Solution(root, warp, mean, depths[warp], variances[warp], root.T @ residuals[:, warp], loss)

    def _loss(self, parameters: Array) -> tuple[float, Array]:
        """The negative log posterior and its gradient."""
        lengths, shears = parameters[LENGTHS : LENGTHS + self._width], parameters[LENGTHS + self._width :]
        linear, quadratic, squares, noise = np.exp(parameters[:BEND])
        scales, shear = np.exp(lengths), self._shear(parameters)
        x = self._inputs.straight + parameters[BEND] * self._inputs.bend
        z = x @ shear * scales
        products, zz = z @ z.T, z * z
        kernel, slope = matern(z, z, products)
        kernel += products * (linear + quadratic * products) + squares * zz @ zz.T
        solved = self._solve(parameters, z, kernel)
        pulls = solved.weights / solved.variance
        by_kernel = 0.5 * (solved.root.T @ solved.root - np.outer(solved.weights, pulls))
        slope *= by_kernel
        by_products, by_squares = by_kernel * products, by_kernel @ zz
        by_z = (2 * linear * by_kernel + 4 * quadratic * by_products - 4 * slope) @ z
        by_z += (4 * slope.sum(axis=1)[:, None] + 4 * squares * by_squares - 2 * solved.bowl * pulls[:, None]) * z
        by_shear = x.T @ by_z * scales

        offset, apart = lengths.mean() - self._usual_length, (lengths - lengths.mean()) / _LENGTH_SPREAD
        trends = parameters[:NOISE] - _USUAL_TRENDS
        # The prior on the differences between lengths has heavy tails: some variables hardly matter.
        loss = solved.loss + offset**2 / 2 + 2 * np.log1p(apart**2 / 3).sum() + shears @ shears / 2
        loss += trends @ trends / 15 + 0.2 * parameters[NOISE] + noise
        pull = 4 * apart / (3 + apart**2) / _LENGTH_SPREAD
        by_trends = [
            linear * by_products.sum(),
            quadratic * np.vdot(by_products, products),
            squares * np.vdot(by_squares, zz),
        ]
        by_noise = noise * (by_kernel.diagonal() / self._counts).sum() + 0.2 + noise
        by_bend = np.vdot(by_z, self._inputs.bend @ shear * scales)
        by_lengths = (by_z * z).sum(axis=0) + offset / self._width + pull - pull.mean()
        by_shears = _SHEAR_SPREAD * by_shear[: self._sheared, : self._sheared].ravel() + shears
        return loss, np.concatenate([by_trends + 2 * trends / 15, [by_noise, by_bend], by_lengths, by_shears])

    def _settle(self) -> None:
        parameters = self.parameters
        self.metric = self._shear(parameters) * np.exp(parameters[LENGTHS : LENGTHS + self._width])
        self._linear, self._quadratic, self._squares = np.exp(parameters[:NOISE])
        self._anchors = anchors = self._embed(self._inputs)
        self._solved = solved = self._solve(parameters, anchors, self._covariance(anchors, anchors))
        self._root = solved.root
        self.targets: Array = self._warped[:, solved.warp]
        self.level = float(self._levels[solved.warp])
        self.noise = math.sqrt(math.exp(parameters[NOISE]) * solved.variance)
        self.held_out_errors: Array = solved.weights / (solved.root**2).sum(axis=0)

    def _embed(self, inputs: Inputs) -> Array:
        return np.asarray((inputs.straight + self.parameters[BEND] * inputs.bend) @ self.metric)

    def _covariance(self, a: Array, b: Array) -> Array:
        products = a @ b.T
        covariance: Array = matern(a, b, products)[0] + products * (self._linear + self._quadratic * products)
        covariance += self._squares * (a * a) @ (b * b).T
        return covariance

    def expecting(self, inputs: Inputs) -> Self:
        """A copy that is as sure at these inputs as if they had been evaluated, with the same means."""
        other = copy.copy(self)
        new = self._embed(inputs)
        other._anchors = np.vstack([self._anchors, new])
        covariance = self._covariance(other._anchors, other._anchors)
        nugget = math.exp(self.parameters[NOISE]) / np.append(self._counts, np.ones(len(new)))
        other._root = inverse_root(covariance + np.diag(nugget + 1e-13 * covariance.diagonal()))
        return other

    def predict(self, inputs: Inputs) -> tuple[Array, Array]:
        """The mean and the standard deviation, without noise."""
        embedded, solved = self._embed(inputs), self._solved
        covariance = self._covariance(embedded, self._anchors)
        explained = covariance @ self._root.T
        zz = embedded**2
        squared = zz.sum(axis=1)
        prior = 1 + squared * (self._linear + self._quadratic * squared)
        prior += self._squares * (zz * zz).sum(axis=1)
        variance = np.maximum(prior - (explained * explained).sum(axis=1), 1e-14 * prior)
        mean = solved.mean + solved.bowl * squared + covariance[:, : len(solved.weights)] @ solved.weights
        return mean, np.sqrt(solved.variance * variance)
