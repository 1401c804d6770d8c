"""The mirror: the cluster's objects as indexed tables, and the process that syncs them."""
