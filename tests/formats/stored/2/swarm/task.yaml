
task: {name: my task, description: Print a large number., files: [solution.py], tips: Think big., seed: [seed]}
grader: {entrypoint: "grader:Grader", private: [answers.txt]}
