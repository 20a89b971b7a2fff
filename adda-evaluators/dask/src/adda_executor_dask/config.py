"""What goes under `executor:` in the config."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class DaskConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    workers: int | None = Field(
        None, ge=1, le=1024, description="Evaluations at a time; by default a cluster's threads."
    )
    address: str | None = Field(None, description="A running scheduler. Without one, adda starts a cluster here.")

    @model_validator(mode="after")
    def _says_where(self) -> Self:
        if not self.workers and not self.address:
            raise ValueError("Give workers, or the address of a scheduler")
        return self


class JobsConfig(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)

    jobs: int = Field(1, ge=1, le=1024, description="Jobs to keep in the queue or running.")
    slots: int = Field(1, ge=1, le=1024, description="Evaluations at a time in each job.")
    cores: int = Field(1, ge=1, description="For each job.")
    memory: str = Field("2GB", description="For each job.")
