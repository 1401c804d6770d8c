"""The version of Chandlery. The package and `chandlery --version` both read it here."""

__version__ = "0.2.0"
