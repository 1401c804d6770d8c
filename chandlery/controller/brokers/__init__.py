"""Manages services that a third party runs, through the Open Service Broker API."""
