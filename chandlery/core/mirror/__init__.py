"""The cluster's objects as indexed tables, and the process that keeps them current."""
