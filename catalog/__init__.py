"""Classes, plans and tiers, as tenants see them."""
