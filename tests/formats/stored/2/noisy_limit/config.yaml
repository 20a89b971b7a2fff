eval_budget: 30
design_space:
  x1:
    low: -5
    high: 5
  x2:
    low: -5
    high: 5
objective:
  column: y
  direction: min
  constraints:
    g:
      max: 0
evaluator:
  entrypoint: workspace/evaluator.py:evaluate
  output_names:
  - y
  - g
backend: autopilot
