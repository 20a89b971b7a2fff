eval_budget: 50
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
