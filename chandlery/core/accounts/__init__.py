"""Users, organizations, projects, roles, and the one access policy."""
