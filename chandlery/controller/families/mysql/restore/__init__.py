"""Turns a server that was started on a backup's files into a service of its own.

On Kubernetes a Job runs this package, so it imports only PyMySQL and the standard library.
"""
