"""For authors of optimisers: what chooses the designs of a search."""

from adda.api.optimiser import Optimiser, OptimiserFactory, Request, Setup

__all__ = ["Optimiser", "OptimiserFactory", "Request", "Setup"]
