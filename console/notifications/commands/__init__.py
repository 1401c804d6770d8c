"""Changes webhooks, deliveries and preferences. A command authorizes, validates and audits."""
