"""From many addresses to groups or links."""
