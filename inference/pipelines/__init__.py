"""Several steps on one file: graph files, their nodes, and running them as stored jobs."""
