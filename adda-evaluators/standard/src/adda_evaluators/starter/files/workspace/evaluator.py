LENGTH, LOAD = 1000.0, 2000.0  # mm, N
# Density in kg/mm^3, then Young's modulus and yield strength in MPa.
MATERIALS = {"steel": (7.85e-6, 210e3, 355.0), "aluminium": (2.70e-6, 69e3, 240.0)}


def evaluate(width: float, height: float, material: str) -> dict[str, float]:
    """One argument for each variable in config.yaml; one value for each of its output_names."""
    density, modulus, strength = MATERIALS[material]
    inertia = width * height**3 / 12
    return {
        "mass": density * width * height * LENGTH,
        "utilisation": LOAD * LENGTH * height / (2 * inertia) / strength,
        "deflection": LOAD * LENGTH**3 / (3 * modulus * inertia),
        "slenderness": height / width,
    }
