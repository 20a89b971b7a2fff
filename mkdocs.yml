site_name: adda
theme: readthedocs
exclude_docs: "*.py\n__pycache__"
markdown_extensions: [pymdownx.superfences]
validation: {anchors: warn, omitted_files: warn}
nav:
  - index.md
  - Studies: [authoring.md, output.md, honesty.md, models.md, search.md, adapters.md, clusters.md, troubleshooting.md]
  - Tools: [viewer.md, ablations.md, swarm.md]
  - Reference: [config.md, cli.md, api.md, events.md, glossary.md, benchmarks.md]
  - Extending: [plugins.md, architecture.md]
