"""The server process: starting, loading and stopping."""
