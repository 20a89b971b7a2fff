backend: autopilot
eval_budget: 22
objective:
  column: y
  direction: min
evaluator:
  lookup:
    pool: data/t.csv
    input_columns:
    - a
    - kind
    output_columns:
    - y
