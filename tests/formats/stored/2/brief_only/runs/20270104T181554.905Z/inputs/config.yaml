backend: scripted
model: null
base_url: null
graph: default
gates: []
nodes: {}
seed: 0
budget: null
eval_budget: 50
eval_limit: null
budget_usd: null
prices: {}
prior: []
design_space: null
objective: null
funnel: []
evaluator:
  output_names:
  - y
  workers: 1
  timeout: null
  python: null
  files: []
  revision: null
  deterministic: true
  sample: null
  entrypoint: workspace/evaluator.py:evaluate
executor: {}
sandbox:
  enabled: true
  mechanism: auto
  network: false
  read: []
  hide: []
runtime:
  run_backstop_multiple: 2.0
  model_timeout: 1800.0
  advisor_timeout: 300.0
  cell_timeout: 600.0
  max_turns: 300
  pipeline_deliverable: true
  milestones_enabled: false
  verdict_validator: false
study: null
review_statement: false
