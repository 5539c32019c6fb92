"""The parts of the page that show stored data. They are drawn by the server, so they outlive a session."""
