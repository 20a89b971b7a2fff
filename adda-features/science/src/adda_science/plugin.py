"""The entry point."""

from adda import Command, Feature, Graph, Panel, hookimpl
from adda.evaluators import Exporter
from adda_science.ablation.command import ablate
from adda_science.f3dasm_api import EXPERIMENT_DATA, F3DASM_API
from adda_science.graph import default_graph
from adda_science.hypotheses.feature import HYPOTHESIS_LEDGER
from adda_science.literature.feature import LITERATURE
from adda_science.milestones import MILESTONES
from adda_science.monitors import SCIENCE_MONITOR
from adda_science.notebook.feature import PIPELINE_DELIVERABLE
from adda_science.panel import HYPOTHESES
from adda_science.referee import VERDICT_VALIDATOR
from adda_science.statement import REVIEW_STATEMENT


@hookimpl
def adda_graphs() -> list[Graph]:
    return [default_graph()]


@hookimpl
def adda_features() -> list[Feature]:
    return [
        REVIEW_STATEMENT,
        HYPOTHESIS_LEDGER,
        VERDICT_VALIDATOR,
        MILESTONES,
        SCIENCE_MONITOR,
        PIPELINE_DELIVERABLE,
        LITERATURE,
        F3DASM_API,
    ]


@hookimpl
def adda_commands() -> list[Command]:
    return [Command("ablate", ablate)]


@hookimpl
def adda_exporters() -> list[Exporter]:
    return [EXPERIMENT_DATA]


@hookimpl
def adda_panels() -> list[Panel]:
    return [HYPOTHESES]
