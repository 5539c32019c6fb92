"""Model runners: the only code that imports torch and its kin."""
