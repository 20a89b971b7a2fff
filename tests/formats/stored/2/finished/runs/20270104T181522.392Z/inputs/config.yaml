backend: autopilot
model: null
base_url: null
graph: default
gates: []
nodes: {}
seed: 0
budget: null
eval_budget: 16
eval_limit: null
budget_usd: null
prices: {}
prior:
- old.csv
design_space:
  x1:
    low: -5.0
    high: 5.0
    log: false
    type: null
    choices: null
    unit: mm
  n:
    low: 1.0
    high: 6.0
    log: false
    type: integer
    choices: null
    unit: null
  kind:
    low: null
    high: null
    log: false
    type: null
    choices:
    - a
    - b
    unit: null
objective:
  column: y
  direction: min
  feasible: null
  constraints:
    g:
      min: null
      max: 0.0
  lines:
  - value: 1.0
    label: goal
  unit_label: null
funnel: []
evaluator:
  output_names:
  - y
  - g
  workers: 1
  timeout: null
  python: null
  files: []
  revision: null
  deterministic: false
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
study: null
