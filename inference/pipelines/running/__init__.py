"""Taking rows through a graph. Nothing here knows of files or jobs."""
