"""Excel workbooks, patched in place."""
