backend: scripted
model: sonnet
base_url: null
graph: swarm
gates: []
nodes: {}
seed: 0
budget: null
eval_budget: 6
eval_limit: null
budget_usd: null
prices: {}
prior: []
design_space: null
objective:
  column: score
  direction: max
  feasible: null
  constraints: {}
  lines: []
  unit_label: null
funnel: []
evaluator:
  output_names: []
  workers: 2
  timeout: 300.0
  python: null
  files: []
  revision: null
  deterministic: false
  sample: null
  grader:
    entrypoint: grader:Grader
    setup: []
    args: {}
    private:
    - answers.txt
    folder: ../..
    seed:
    - seed
    task:
      id: my task
      name: my task
      description: Print a large number.
      metadata:
        files:
        - solution.py
executor: {}
sandbox:
  enabled: true
  mechanism: auto
  network: false
  read: []
  hide:
  - config.yaml
  - swarm/task.yaml
runtime:
  run_backstop_multiple: 2.0
  model_timeout: 1800.0
  advisor_timeout: 300.0
  cell_timeout: 600.0
  max_turns: 300
  attempts: true
  notes: true
  skills: true
study: null
swarm:
  agents:
    count: 2
    runtime: claude_code
    model: sonnet
    max_turns: 0
    timeout: 1200
    research: true
    cadence:
    - name: reflect
      every: 1
      is_global: false
      trigger: interval
      options: {}
    - name: consolidate
      every: 10
      is_global: true
      trigger: interval
      options: {}
    - name: pivot
      every: 5
      is_global: false
      trigger: plateau
      options: {}
  coordination:
    enabled: false
    mode: auto
    coordinator_threshold: 8
    workers_per_coordinator: 4
    auto_personas: false
    seed: ''
  labs:
    count: 1
    rotation:
      enabled: true
      every: 50
      rank_window: 20
      min_evals: 3
      dest_weighting: weakest
      max_per_cycle: 2
      rotation_cooldown: 100
  stop:
    score_threshold: null
    max_real_attempts: 6
  verbose: false
