"""From what a page draws to its blocks of text, each with the room that it may take."""
