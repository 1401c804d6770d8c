"""Changes to people, organizations and projects.

Each writes to the cluster first and to SQL last, so one that fails can simply be repeated.
"""
