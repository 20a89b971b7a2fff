"""The base of every block of the config."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """A pydantic model that is frozen, and strict about its keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
