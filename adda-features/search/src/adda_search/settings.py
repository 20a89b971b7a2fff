"""The `search:` block of the config."""

from pydantic import BaseModel, ConfigDict, Field

from adda import Study

OUR_OPTIMISER = "bayesian"


class SearchConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    optimiser: str = Field(OUR_OPTIMISER, description="What chooses the designs. `adda plugins` lists the choices.")


class Settings(BaseModel):
    model_config = ConfigDict(defer_build=True)

    search: SearchConfig = Field(default_factory=SearchConfig, description="For the Search tool.")


def optimiser_of(study: Study) -> str:
    return study.settings(Settings).search.optimiser
