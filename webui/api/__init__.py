"""The HTTP API: Duiyi's own routes, and those of the services whose clients it serves."""
