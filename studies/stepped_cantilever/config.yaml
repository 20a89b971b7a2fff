# It needs CalculiX's program ccx, which Debian and Ubuntu call calculix-ccx.
backend: autopilot
eval_budget: 60

design_space:
  h1: {low: 20, high: 100, unit: mm}
  h2: {low: 20, high: 100, unit: mm}
  h3: {low: 20, high: 100, unit: mm}
  h4: {low: 20, high: 100, unit: mm}

objective:
  column: mass
  direction: min
  constraints:
    deflection: {max: 5}

evaluator:
  command:
    run: ccx beam
    templates: workspace/beam.inp
    result: beam.dat
    outputs:
      # A row has a node's number, and then its displacements along x, y and z.
      deflection: {after: displacements, before: total, pattern: '^ *\d+ +\S+ +(\S+)', take: max_abs}
      mass: {after: total mass, pattern: '(\S+)', take: first}
  output_names: [mass, deflection]
