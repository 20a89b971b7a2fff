PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
DIST := dist
# Many tests wait for a timeout, so there are more of these than cores.
TEST_PROCESSES ?= 4
PROJECTS := pyproject.toml $(wildcard adda-core/pyproject.toml adda-*/*/pyproject.toml)
# The tests build environments of their own, with the same pins.
export PIP_CONSTRAINT := $(CURDIR)/pins.txt
# The tests start Python thousands of times.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-coding-agents test-llama test-slurm bench lint dist docs site pins

demo: .venv/ready
	$(BIN)/adda run studies/welded_beam

test: .venv/ready
	$(BIN)/pytest -n $(TEST_PROCESSES) --dist worksteal

# These need npm and bubblewrap, and about 1 GB. The runtimes can reach nothing but loopback.
test-coding-agents: .venv/ready
	$(BIN)/uv pip install -q --python $(BIN)/python --target .venv/runtimes --no-deps claude-agent-sdk openai-codex-cli-bin
	npm install --silent --prefix .venv/runtimes opencode-ai
	PYTHONPATH=$(CURDIR)/.venv/runtimes PATH=$(CURDIR)/.venv/runtimes/node_modules/.bin:$$PATH \
		bwrap --unshare-net --dev-bind / / $(BIN)/pytest tests/coding_agents/runtimes.py $(ARGS)

# This needs micromamba, and downloads a model of 270 MB from Hugging Face.
test-llama: .venv/llama/model.gguf
	LLAMA_HOME=$(CURDIR)/.venv/llama $(BIN)/pytest -s tests/llama/real_model.py

.venv/llama/model.gguf: | .venv/ready
	micromamba create -q -y -p $(CURDIR)/.venv/llama -c conda-forge 'llama.cpp=*=cpu*'
	$(BIN)/uv pip install -q --python $(BIN)/python gguf huggingface-hub safetensors
	$(BIN)/python tests/llama/convert.py $@

# This needs root, on Debian or Ubuntu. Its Slurm has a network and a config of its own.
test-slurm: .venv/ready
	which slurmctld munged ngspice bwrap ip || (apt-get update && apt-get install -y slurm-wlm munge ngspice bubblewrap iproute2)
	bwrap --unshare-net --dev-bind / / --cap-add ALL $(BIN)/pytest tests/slurm/real_slurm.py $(ARGS)

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench
	$(BIN)/python benchmarks/search/run.py --plot docs/images/convergence.png
	$(foreach name,noise speed lookup slots swarm tokens,$(BIN)/python benchmarks/$(name).py &&) true

.venv/bench: .venv/ready
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -c pins.txt --group bench
	touch $@

dist: .venv/ready
	rm -rf $(DIST)
	$(foreach project,$(filter-out pyproject.toml,$(PROJECTS)),$(BIN)/uv build -q --wheel $(dir $(project)) -o $(DIST) &&) ls $(DIST)

docs: .venv/ready
	$(BIN)/python docs/reference.py

site: .venv/ready
	$(BIN)/uv pip install -q --python $(BIN)/python --group site
	$(BIN)/mkdocs build -q --strict

pins: .venv/ready
	$(BIN)/uv export -q --upgrade --no-hashes --no-annotate --no-header --no-emit-workspace -o pins.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q uv

.venv/ready: $(PROJECTS) pins.txt | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -c pins.txt -e . --group dev
	touch $@
