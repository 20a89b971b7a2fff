# It needs the program ngspice.
backend: autopilot
eval_budget: 60

design_space:
  c_in: {low: 0.5, high: 20, log: true, unit: nF}
  l_mid: {low: 1, high: 40, log: true, unit: uH}
  c_out: {low: 0.5, high: 20, log: true, unit: nF}

objective:
  column: attenuation
  direction: max
  constraints:
    passband_loss: {max: 1}

evaluator:
  command:
    run: ngspice -b ladder.cir
    templates: workspace/ladder.cir
    result: result.txt
  output_names: [attenuation, passband_loss]
