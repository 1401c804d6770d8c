"""Changes users, organizations and projects.

A command writes to the cluster first and to SQL last, so one that fails is safe to repeat.
"""
