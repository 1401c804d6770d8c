"""Go templates that tenants wrote. They run in a process of their own, within limits."""
