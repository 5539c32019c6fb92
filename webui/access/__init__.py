"""Who may reach the server, from where, and how much they may send."""
