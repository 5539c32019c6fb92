"""What a workbook's formulas and rules do with its text, and so which text may change."""
