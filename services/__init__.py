"""Services, their operations, bindings and backups, and the fleet."""
