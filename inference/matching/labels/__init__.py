"""An address as a courier abroad wants it."""
