"""Loopback model servers that enforce their wire format's rules. They use only the standard library."""
