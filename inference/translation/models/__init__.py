"""Which model answers: loading, the first-load check, failover and the canary."""
