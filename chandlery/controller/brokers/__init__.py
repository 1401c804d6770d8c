"""The data plane for services that somebody else runs, behind an Open Service Broker."""
