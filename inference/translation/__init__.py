"""From texts to checked translations."""
