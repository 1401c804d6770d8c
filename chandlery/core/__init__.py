"""The Django apps that all others use: accounts, audit, mirror, ui and rest."""
