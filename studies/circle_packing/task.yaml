task:
  name: circle-packing
  description: |
    Place 26 circles in the unit square so that the sum of their radii is as large as possible. No two may overlap,
    and none may cross the square's edge; there is no tolerance. `python pack.py` must print a JSON list of 26
    [x, y, radius] triples within 60 seconds. The best published sum is about 2.63598.
  files: [pack.py]
  tips: NumPy and SciPy are installed. Shrink the radii very slightly at the end, so that rounding leaves no overlap.
  seed: [seed]

grader:
  entrypoint: "grader:Packing"
  timeout: 90
  direction: maximize

agents:
  count: 2
  runtime: claude_code

run:
  stop:
    max_real_attempts: 30
    score_threshold: 2.635
