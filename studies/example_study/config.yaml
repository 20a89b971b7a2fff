model: claude-haiku-4-5-20251001
backend: claude
eval_budget: 200  # soft cap on real calls to evaluate(), not a hard stop
evaluator:
  entrypoint: "workspace/evaluator.py:evaluate"  # module:function, relative to the study
  output_names: [y]  # names the one value evaluate() returns
