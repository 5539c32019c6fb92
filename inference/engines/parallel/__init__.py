"""Running a model in other processes: replicas, shards and clusters."""
