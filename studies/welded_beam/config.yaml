backend: autopilot
eval_budget: 200

design_space:
  weld_size: {low: 0.1, high: 2, unit: in}
  weld_length: {low: 0.1, high: 10, unit: in}
  bar_height: {low: 0.1, high: 10, unit: in}
  bar_width: {low: 0.1, high: 2, unit: in}

objective:
  column: cost
  direction: min
  constraints:
    shear_stress: {max: 13600}
    bending_stress: {max: 30000}
    deflection: {max: 0.25}
    buckling_load: {min: 6000}
    weld_overhang: {max: 0}
    weld_margin: {min: 0}
    side_cost: {max: 5}
  lines:
    - {value: 1.724852, label: "best published"}

evaluator:
  entrypoint: "workspace/evaluator.py:evaluate"
  output_names: [cost, shear_stress, bending_stress, deflection, buckling_load, weld_overhang, weld_margin, side_cost]
