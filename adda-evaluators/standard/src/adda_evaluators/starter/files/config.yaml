# autopilot needs no model and no key. For agents that read the brief, use claude or openai.
backend: autopilot
eval_budget: 60

design_space:
  width: {low: 10, high: 100, unit: mm}
  height: {low: 10, high: 150, unit: mm}
  material: {choices: [steel, aluminium]}

objective:
  column: mass
  direction: min
  constraints:
    utilisation: {max: 0.6}
    deflection: {max: 5}
    slenderness: {max: 5}

evaluator:
  entrypoint: "workspace/evaluator.py:evaluate"
  output_names: [mass, utilisation, deflection, slenderness]
