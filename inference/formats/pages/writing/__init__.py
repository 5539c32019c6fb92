"""From translated blocks to what a page draws."""
