"""The strings of apps, and other structured data."""
