"""A finned heat sink in still air, by finite elements. It needs `pip install scikit-fem`.

By symmetry, the mesh is half a fin and its share of the base. Designs are in millimetres, and the rest is SI.
"""

import numpy as np
from skfem import Basis, ElementQuad2, FacetBasis, MeshQuad, asm, solve
from skfem.models.poisson import laplace, mass, unit_load

POWER, WIDTH, LENGTH = 30.0, 0.1, 0.1
METALS = {"extruded aluminium": (200, 2700), "cast aluminium": (100, 2740), "copper": (390, 8940)}  # W/m/K, kg/m3
AIR_CONDUCTIVITY, AIR_VISCOSITY, AIR_DIFFUSIVITY, AIR_TEMPERATURE = 0.028, 1.8e-5, 2.55e-5, 320


def film_coefficient(gap: float, rise: float) -> float:
    """Natural convection between vertical isothermal plates, by Bar-Cohen and Rohsenow's correlation."""
    elenbaas = 9.81 * rise / AIR_TEMPERATURE * gap**4 / (AIR_VISCOSITY * AIR_DIFFUSIVITY * LENGTH)
    return AIR_CONDUCTIVITY / gap / np.sqrt(576 / elenbaas**2 + 2.873 / np.sqrt(elenbaas))


def half_fin(pitch: float, base: float, height: float, root: float, tip: float) -> MeshQuad:
    across = np.r_[np.linspace(0, root / 2, 3), np.linspace(root / 2, pitch / 2, 5)[1:]]
    up = np.r_[np.linspace(-base, 0, 4), np.linspace(0, height, 17)[1:]]
    mesh = MeshQuad.init_tensor(across, up).remove_elements(lambda x: (x[0] > root / 2) & (x[1] > 0))
    return mesh.morphed(lambda x: x[0] * np.interp(x[1], [0, height], [1, tip / root]))


def evaluate(
    metal: str, fins: int, fin_height: float, fin_root: float, fin_tip: float, base_thickness: float
) -> dict[str, float]:
    conductivity, density = METALS[metal]
    base, height, root, tip = (size / 1000 for size in (base_thickness, fin_height, fin_root, fin_tip))
    pitch = WIDTH / fins
    if max(root, tip) >= pitch:
        raise ValueError("The fins touch, so there is no mesh.")

    mesh, element = half_fin(pitch, base, height, root, tip), ElementQuad2()
    cooled = mesh.facets_satisfying(lambda x: (x[0] > 1e-9) & (x[1] > -1e-9), boundaries_only=True)
    heated = mesh.facets_satisfying(lambda x: x[1] < 1e-9 - base)
    conduction = conductivity * asm(laplace, Basis(mesh, element))
    surface = asm(mass, FacetBasis(mesh, element, facets=cooled))
    load = POWER / (WIDTH * LENGTH) * asm(unit_load, FacetBasis(mesh, element, facets=heated))

    # The draught depends on how warm the fins are, and that on the draught.
    wall = 50.0
    for _ in range(30):
        film = film_coefficient(pitch - (root + tip) / 2, wall)
        wall = np.sqrt(wall * load.sum() / (film * surface.sum()))
    rise = solve(conduction + film * surface, load)
    return {
        "mass": 1000 * density * LENGTH * (WIDTH * base + fins * height * (root + tip) / 2),
        "temperature_rise": rise.max(),
        "slenderness": height / root,
    }
