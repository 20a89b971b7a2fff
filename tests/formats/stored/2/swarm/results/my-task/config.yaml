# adda launch wrote this from the task file, and will write it again.
graph: swarm
backend: claude_code
model: sonnet
eval_budget: 6
objective:
  column: score
  direction: max
evaluator:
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
  timeout: 300
  workers: 2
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
runtime:
  attempts: true
  notes: true
  skills: true
sandbox:
  hide:
  - config.yaml
  - swarm/task.yaml
