"""From a graph file to a checked graph. Nothing here runs a node."""
