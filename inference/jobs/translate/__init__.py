"""The kind of job that turns files and lines into translations."""
