"""From uploads to stored segments."""
