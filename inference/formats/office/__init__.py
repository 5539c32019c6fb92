"""Word, PowerPoint and OpenDocument files, patched in place."""
