graph: trio
eval_budget: 20
design_space:
  x: {low: -5, high: 5}
  z: {low: -5, high: 5}
objective: {column: y, direction: min}
evaluator:
  bowl: {x: 1, z: -2}
