"""Model providers' addresses, keys, errors and prices, for chat backends."""

from adda_providers.servers import Server, Service

__all__ = ["Server", "Service"]
