# It needs `pip install scikit-fem`.
backend: autopilot
eval_budget: 80

design_space:
  metal: {choices: [extruded aluminium, cast aluminium, copper]}
  fins: {low: 4, high: 30, type: integer}
  fin_height: {low: 10, high: 90, unit: mm}
  fin_root: {low: 0.5, high: 6, unit: mm}
  fin_tip: {low: 0.5, high: 6, unit: mm}
  base_thickness: {low: 2, high: 10, unit: mm}

objective:
  column: mass
  direction: min
  constraints:
    temperature_rise: {max: 50}
    slenderness: {max: 40}

evaluator:
  entrypoint: "workspace/evaluator.py:evaluate"
  output_names: [mass, temperature_rise, slenderness]
