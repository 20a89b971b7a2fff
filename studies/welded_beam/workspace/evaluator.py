"""The welded beam, in pounds and inches."""

from math import hypot, sqrt

LOAD, OVERHANG = 6000.0, 14.0
YOUNG, SHEAR_MODULUS = 30e6, 12e6


def evaluate(weld_size: float, weld_length: float, bar_height: float, bar_width: float) -> dict[str, float]:
    half_depth = (weld_size + bar_height) / 2
    radius = hypot(weld_length / 2, half_depth)
    throat_area = sqrt(2) * weld_size * weld_length
    polar_moment = 2 * throat_area * (weld_length**2 / 12 + half_depth**2)
    direct = LOAD / throat_area
    torsional = LOAD * (OVERHANG + weld_length / 2) * radius / polar_moment

    bar_cost = 0.04811 * bar_height * bar_width * (OVERHANG + weld_length)
    stability = 1 - bar_height / (2 * OVERHANG) * sqrt(YOUNG / (4 * SHEAR_MODULUS))
    return {
        "cost": 1.10471 * weld_size**2 * weld_length + bar_cost,
        "shear_stress": sqrt(direct**2 + direct * torsional * weld_length / radius + torsional**2),
        "bending_stress": 6 * LOAD * OVERHANG / (bar_width * bar_height**2),
        "deflection": 4 * LOAD * OVERHANG**3 / (YOUNG * bar_height**3 * bar_width),
        "buckling_load": 4.013 * YOUNG * bar_height * bar_width**3 / (6 * OVERHANG**2) * stability,
        "weld_overhang": weld_size - bar_width,
        "weld_margin": weld_size - 0.125,
        "side_cost": 0.10471 * weld_size**2 + bar_cost,
    }
