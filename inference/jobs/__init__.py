"""What every kind of job shares, and the kinds that translate and match addresses."""
