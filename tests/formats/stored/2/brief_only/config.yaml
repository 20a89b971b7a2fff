eval_budget: 50
design_space: null
objective: null
evaluator:
  entrypoint: workspace/evaluator.py:evaluate
  output_names:
  - y
