eval_budget: 16
design_space:
  x1:
    low: -5
    high: 5
    unit: mm
  n:
    low: 1
    high: 6
    type: integer
  kind:
    choices:
    - a
    - b
objective:
  column: y
  direction: min
  constraints:
    g:
      max: 0
  lines:
  - value: 1
    label: goal
evaluator:
  entrypoint: workspace/evaluator.py:evaluate
  output_names:
  - y
  - g
backend: autopilot
prior:
- old.csv
