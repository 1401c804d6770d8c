"""PostgreSQL. The modules here hold what both data planes use."""
