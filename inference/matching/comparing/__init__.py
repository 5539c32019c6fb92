"""From two addresses to a score and a reason."""
