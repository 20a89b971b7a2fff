"""The optimiser's mathematics, each piece against an independent calculation."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats
from scipy.spatial.distance import cdist

from adda.problem import Space, Variable
from adda_search.engine.cube import Cube
from adda_search.engine.failure_classifier import FailureClassifier
from adda_search.engine.gaussian_process import NOISE, GaussianProcess, Inputs, inverse_root, matern
from adda_search.engine.surrogate import log_improvement
from adda_search.engine.warps import output_warps


def inputs_at(points):
    return Inputs(points, 0.3 * np.sin(points))


def truth(points):
    return ((points - 0.3) ** 2).sum(axis=1) + np.sin(3 * points[:, 0] + points[:, 1])


def sample(seed, count=24):
    random = np.random.default_rng(seed)
    points = random.uniform(-1.5, 1.5, (count, 3))
    return random, points, truth(points)


def model(points, values, level=None, full_metric=0, warped=False, counts=None):
    counts = np.ones(len(points)) if counts is None else counts
    return GaussianProcess(inputs_at(points), values, counts, level, full_metric=full_metric, warped=warped)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("level", "full_metric", "warped"), [(None, 3, True), (None, 2, False), (2.0, 0, True)])
def test_the_gradient_of_the_loss_is_its_slope(seed, level, full_metric, warped):
    random, points, values = sample(seed)
    process = model(points, values, level, full_metric, warped, counts=random.integers(1, 4, len(points)))
    at = process.first_guess() + random.normal(0, 0.3, len(process.first_guess()))
    at[NOISE] = -4
    slopes = [(process.loss(at + step)[0] - process.loss(at - step)[0]) / 2e-5 for step in 1e-5 * np.eye(len(at))]

    assert process.loss(at)[1] == pytest.approx(slopes, rel=1e-4, abs=1e-5)


def test_a_fit_lowers_the_loss_and_then_predicts_new_points_within_its_deviations():
    random, points, values = sample(0, 70)
    process = model(points, values, full_metric=3).fit(None, 0, afresh=True)
    new = random.uniform(-1.2, 1.2, (200, 3))
    mean, deviation = process.predict(inputs_at(new))
    errors = mean - (truth(new) - values.mean()) / values.std()

    assert process.loss(process.parameters)[0] < process.loss(process.first_guess())[0] - 10
    assert np.sqrt(np.mean(errors**2)) < 0.1
    assert np.mean(np.abs(errors) < 3 * deviation) > 0.9
    assert process.predict(inputs_at(points))[0] == pytest.approx(process.targets, abs=1e-2)


def test_fantasies_keep_the_mean_and_take_away_the_doubt_only_nearby():
    _, points, values = sample(1)
    process, new = model(points, values).fit(None, 0, afresh=True), np.array([[2.0, 2, 2], [-2, -2, 2]])
    (mean, before), (same, after) = (
        each.predict(inputs_at(new)) for each in (process, process.fantasise(inputs_at(new[:1])))
    )

    assert same == pytest.approx(mean)
    assert after[0] < 0.1 * before[0]
    assert 0.5 * before[1] < after[1] <= before[1]


def test_the_kernel_is_materns_five_halves_and_the_slope_is_its_derivative():
    _, a, _ = sample(2, 5)
    b = a[::-1] + 0.1

    def by_bessel(squared):
        r = np.sqrt(5 * squared)
        return 2**-1.5 / special.gamma(2.5) * r**2.5 * special.kv(2.5, r)

    squared, (kernel, slope) = cdist(a, b, "sqeuclidean"), matern(a, b, a @ b.T)
    assert kernel == pytest.approx(by_bessel(squared))
    assert slope == pytest.approx((by_bessel(squared + 1e-6) - by_bessel(squared - 1e-6)) / 2e-6, abs=1e-7)


def test_the_inverse_root_inverts_and_survives_a_singular_matrix():
    _, points, _ = sample(3, 6)
    matrix = points @ points.T + np.eye(6)

    assert inverse_root(matrix).T @ inverse_root(matrix) == pytest.approx(np.linalg.inv(matrix))
    assert np.isfinite(inverse_root(np.ones((4, 4)))).all()


@pytest.mark.parametrize("z", [-30, -6, -1, 0, 0.5, 8])
def test_the_log_improvement_is_that_of_the_integral_also_far_into_the_tail(z):
    # The density's factor at the threshold is taken out, so that the integral does not underflow.
    scaled = integrate.quad(lambda gain: gain * math.exp(gain * z - gain**2 / 2), 0, 30, points=[0.01, 0.1, 1, 8])[0]
    expected = math.log(2 * scaled) + stats.norm.logpdf(z)

    assert log_improvement(np.array([2.0 * z]), np.array([2.0]))[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("level", [None, 0, 3.0])
def test_each_output_warp_rises_is_standardised_and_has_its_jacobian(level):
    values = np.exp(np.linspace(-1, 2, 4001)) - (0.9 if level == 0 else 0)
    warped, levels, jacobians = output_warps(values, level)

    assert (np.diff(warped, axis=0) > 0).all()
    assert (warped.mean(axis=0), warped.std(axis=0)) == (pytest.approx(0, abs=1e-9), pytest.approx(1))
    assert jacobians == pytest.approx(np.log(np.gradient(warped, values, axis=0)).sum(axis=0), abs=0.5)
    if level is not None:
        assert ((warped <= levels) == (values <= level)[:, None]).all()


def test_the_failure_classifier_learns_an_edge_and_is_unsure_on_it():
    random = np.random.default_rng(0)
    points, new = random.uniform(-1.5, 1.5, (60, 2)), np.array([[-1.0, -0.5], [1, 0.5], [0, 0]])
    classifier = FailureClassifier(inputs_at(points), points.sum(axis=1) < 0, shape=0)
    mean, deviation = classifier.predict(inputs_at(new))
    inside, outside, edge = stats.norm.cdf((classifier.level - mean) / deviation)

    assert (inside > 0.99, outside < 0.01, 0.02 < edge < 0.98) == (True, True, True)


def test_the_cube_gives_back_each_design_and_its_input_warp_is_the_logarithm():
    variables = {
        "t": Variable(low=1, high=100),
        "rate": Variable(low=1e-4, high=1, log=True),
        "n": Variable(low=-2, high=7, type="integer"),
        "metal": Variable(choices=("tin", "steel", "brass")),
    }
    cube, key = Cube(Space(variables)), (10.0, 0.01, 3, "steel")
    (point,) = cube.points([key])
    features = cube.features(point[None])

    assert cube.key_at(point) == pytest.approx(key)
    assert point[:2] == pytest.approx([1 / 11, 0.5])
    assert (features + cube.input_warp(features))[0, 0] == pytest.approx(0.5)
