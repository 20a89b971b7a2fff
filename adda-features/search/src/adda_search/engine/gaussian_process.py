"""A Gaussian process for one output.

With z = (x + w * input_warp(x)) @ metric, the kernel is

    Matérn52(|z - z'|) + a (z . z') + b (z . z')^2 + c (z^2 . z'^2)

around the mean m + q |z|^2. The likelihood also chooses a warp of the output. m, q and the kernel's scale have closed
forms, and the other parameters are fitted by L-BFGS-B (Rasmussen and Williams 2006, sections 2.7 and 5.4).
"""

import copy
import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from adda_search.engine.cube import Array
from adda_search.engine.warps import output_warps

# Places in the vector of parameters: the logs of a, b, c and the noise variance, then w. From LENGTHS on come a log
# inverse length for each feature, and then the entries of the full metric.
LINEAR, QUADRATIC, SQUARES, NOISE, INPUT_WARP, LENGTHS = range(6)
_FIRST_GUESS = (-1, -2, -1, -8, 0.35)
_BOUNDS = [(-10, 12)] * 3 + [(-23, 3), (0, 1)]
_LENGTH_BOUNDS, _MIXING_BOUNDS = (-9, 4), (-25, 25)
_STEPS_FROM_THE_FIRST_GUESS = 25

# The priors. A search has few rows for so many parameters, so these keep a fit plausible.
_USUAL_TRENDS = np.array([0, 0, -1])  # the centre of a wide normal prior on the logs of a, b and c
_TWICE_TREND_VARIANCE = 15
_LENGTH_SPREAD = 0.5  # how far the log lengths usually lie from their mean
_MIXING_SPREAD = 0.06  # how far the full metric usually lies from a diagonal one
_DOUBT_OF_NOISE = 0.2  # most evaluators are exact, so more noise has to earn its place

_JITTER = 1e-13  # relative to the diagonal; it keeps an exact evaluator's covariance positive definite
_TINY = 1e-30


@dataclass(frozen=True)
class Inputs:
    """Centred and scaled features, and what the full input warp adds to them."""

    linear: Array
    warp: Array


@dataclass(frozen=True)
class _Solution:
    """The likeliest output warp, mean and scale for one covariance."""

    root: Array  # the inverse of the covariance's Cholesky factor
    warp: int
    mean: float
    curvature: float  # q of the quadratic mean
    variance: float
    weights: Array  # the inverse covariance times the residuals
    loss: float


def matern(a: Array, b: Array, products: Array) -> tuple[Array, Array]:
    """The Matérn 5/2 kernel between rows, given their dot products, and its slope against the squared distance."""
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


class GaussianProcess:
    """A model of one output, in warped and standardised units: `targets` are its values, and `level` is its limit."""

    def __init__(
        self, inputs: Inputs, values: Array, counts: Array, level: float | None, *, full_metric: int, warped: bool
    ) -> None:
        """Each value is the mean of `counts` evaluations. `level` is None for the objective.

        The metric may mix the first `full_metric` features, so that it can follow slanted valleys.
        """
        self._inputs = inputs
        self._counts = counts
        self._width = inputs.linear.shape[1]
        self._mixed = full_metric
        # An objective tends to rise away from its minimum. A constraint need not.
        self._has_quadratic_mean = level is None
        self._warped, self._levels, self._jacobians = (
            each[..., : None if warped else 1] for each in output_warps(values, level)
        )
        self._usual_length = -0.5 * math.log(self._width) - 0.7

    def first_guess(self) -> Array:
        """The parameters that a fit starts from when it has no earlier one."""
        return np.concatenate([_FIRST_GUESS, np.full(self._width, self._usual_length), np.zeros(self._mixed**2)])

    def fit(self, start: Array | None, steps: int, *, afresh: bool) -> Self:
        """Takes up to `steps` from `start`. With `afresh`, it also fits from the first guess and keeps the likelier."""
        bounds = _BOUNDS + [_LENGTH_BOUNDS] * self._width + [_MIXING_BOUNDS] * self._mixed**2
        plans = [] if start is None else [(start, steps)]
        if start is None or afresh:
            plans.append((self.first_guess(), _STEPS_FROM_THE_FIRST_GUESS))
        if start is not None and not steps:
            self.parameters = start
        else:
            fits = [
                minimize(self.loss, x, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": n, "ftol": 1e-5})
                for x, n in plans
            ]
            self.parameters = min(fits, key=lambda fit: fit.fun).x
        self._condition()
        return self

    def _mixing(self, parameters: Array) -> Array:
        """The full metric's matrix, which mixes the features before each is scaled."""
        mixing, size = np.eye(self._width), self._mixed
        mixing[:size, :size] += _MIXING_SPREAD * parameters[LENGTHS + self._width :].reshape(size, size)
        return mixing

    def _solve(self, parameters: Array, z: Array, covariance: Array) -> _Solution:
        """Generalised least squares for the mean, under every output warp at once. It adds the noise in place."""
        size = len(covariance)
        covariance.flat[:: size + 1] += math.exp(parameters[NOISE]) / self._counts + _JITTER * covariance.diagonal()
        root = inverse_root(covariance)
        whitened = root @ np.column_stack([np.ones(size), (z * z).sum(axis=1), self._warped])
        ones, others = whitened[:, 0], whitened[:, 1:]
        means = ones @ others / (ones @ ones)
        centred = others - ones[:, None] * means
        # The first of the others is |z|^2, and each of the rest is one warp of the output.
        squares, squares_mean, residuals, output_means = centred[:, 0], means[0], centred[:, 1:], means[1:]
        curvatures = np.zeros(len(output_means))
        if self._has_quadratic_mean and size > 4:
            curvatures = np.maximum(squares @ residuals, 0) / (squares @ squares + _TINY)
        residuals -= squares[:, None] * curvatures
        variances = (residuals * residuals).sum(axis=0) / size + _TINY
        losses = size / 2 * np.log(variances) - self._jacobians + self._jacobians[0]
        warp = int(losses.argmin())
        loss = losses[warp] - np.log(root.diagonal()).sum()
        mean = output_means[warp] - curvatures[warp] * squares_mean
        return _Solution(root, warp, mean, curvatures[warp], variances[warp], root.T @ residuals[:, warp], loss)

    def loss(self, parameters: Array) -> tuple[float, Array]:
        """The negative log posterior and its gradient. `by_X` is the derivative of the loss by X."""
        lengths, mixings = parameters[LENGTHS : LENGTHS + self._width], parameters[LENGTHS + self._width :]
        linear, quadratic, squares, noise = np.exp(parameters[:INPUT_WARP])
        scales, mixing = np.exp(lengths), self._mixing(parameters)
        x = self._inputs.linear + parameters[INPUT_WARP] * self._inputs.warp
        z = x @ mixing * scales
        products, zz = z @ z.T, z * z
        kernel, slope = matern(z, z, products)
        kernel += products * (linear + quadratic * products) + squares * zz @ zz.T
        solved = self._solve(parameters, z, kernel)

        # Equation 5.9 of Rasmussen and Williams, and then the chain rule back through z.
        pulls = solved.weights / solved.variance
        by_kernel = 0.5 * (solved.root.T @ solved.root - np.outer(solved.weights, pulls))
        slope *= by_kernel
        by_products, by_squares = by_kernel * products, by_kernel @ zz
        by_z = (2 * linear * by_kernel + 4 * quadratic * by_products - 4 * slope) @ z
        by_z += (4 * slope.sum(axis=1)[:, None] + 4 * squares * by_squares - 2 * solved.curvature * pulls[:, None]) * z
        by_mixing = x.T @ by_z * scales

        offset, apart = lengths.mean() - self._usual_length, (lengths - lengths.mean()) / _LENGTH_SPREAD
        trends = parameters[:NOISE] - _USUAL_TRENDS
        # The differences between lengths get Student's t with 3 degrees of freedom: some variables hardly matter.
        loss = solved.loss + offset**2 / 2 + 2 * np.log1p(apart**2 / 3).sum() + mixings @ mixings / 2
        loss += trends @ trends / _TWICE_TREND_VARIANCE + _DOUBT_OF_NOISE * parameters[NOISE] + noise
        by_apart = 4 * apart / (3 + apart**2) / _LENGTH_SPREAD
        by_trends = 2 * trends / _TWICE_TREND_VARIANCE + [
            linear * by_products.sum(),
            quadratic * np.vdot(by_products, products),
            squares * np.vdot(by_squares, zz),
        ]
        by_noise = noise * (by_kernel.diagonal() / self._counts).sum() + _DOUBT_OF_NOISE + noise
        by_input_warp = np.vdot(by_z, self._inputs.warp @ mixing * scales)
        by_lengths = (by_z * z).sum(axis=0) + offset / self._width + by_apart - by_apart.mean()
        by_mixings = _MIXING_SPREAD * by_mixing[: self._mixed, : self._mixed].ravel() + mixings
        return loss, np.concatenate([by_trends, [by_noise, by_input_warp], by_lengths, by_mixings])

    def _condition(self) -> None:
        """Prepares for predictions with the fitted parameters."""
        parameters = self.parameters
        self.metric = self._mixing(parameters) * np.exp(parameters[LENGTHS : LENGTHS + self._width])
        self._linear, self._quadratic, self._squares = np.exp(parameters[:NOISE])
        self._known = known = self._embed(self._inputs)
        self._solved = solved = self._solve(parameters, known, self._covariance(known, known))
        self._root = solved.root
        self.targets: Array = self._warped[:, solved.warp]
        self.level = float(self._levels[solved.warp])
        self.noise = math.sqrt(math.exp(parameters[NOISE]) * solved.variance)
        # Leave-one-out residuals, by equation 5.12 of Rasmussen and Williams.
        self.held_out_errors: Array = solved.weights / (solved.root**2).sum(axis=0)

    def _embed(self, inputs: Inputs) -> Array:
        return np.asarray((inputs.linear + self.parameters[INPUT_WARP] * inputs.warp) @ self.metric)

    def _covariance(self, a: Array, b: Array) -> Array:
        products = a @ b.T
        covariance: Array = matern(a, b, products)[0] + products * (self._linear + self._quadratic * products)
        covariance += self._squares * (a * a) @ (b * b).T
        return covariance

    def fantasise(self, inputs: Inputs) -> Self:
        """A copy that is as sure at these inputs as if they had been evaluated, with the same means."""
        other = copy.copy(self)
        new = self._embed(inputs)
        other._known = np.vstack([self._known, new])
        covariance = self._covariance(other._known, other._known)
        nugget = math.exp(self.parameters[NOISE]) / np.append(self._counts, np.ones(len(new)))
        other._root = inverse_root(covariance + np.diag(nugget + _JITTER * covariance.diagonal()))
        return other

    def predict(self, inputs: Inputs) -> tuple[Array, Array]:
        """The mean and the standard deviation, without noise."""
        embedded, solved = self._embed(inputs), self._solved
        covariance = self._covariance(embedded, self._known)
        explained = covariance @ self._root.T
        zz = embedded**2
        squared = zz.sum(axis=1)
        prior = 1 + squared * (self._linear + self._quadratic * squared)
        prior += self._squares * (zz * zz).sum(axis=1)
        variance = np.maximum(prior - (explained * explained).sum(axis=1), 1e-14 * prior)
        mean = solved.mean + solved.curvature * squared + covariance[:, : len(solved.weights)] @ solved.weights
        return mean, np.sqrt(solved.variance * variance)
