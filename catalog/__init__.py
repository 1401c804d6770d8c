"""Plans as tenants and providers see them; pins, limits and usage."""
