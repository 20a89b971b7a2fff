eval_budget: 12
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
evaluator:
  entrypoint: workspace/evaluator.py:evaluate
  output_names:
  - y
  workers: 2
backend: autopilot
