"""Review sheets, and what people write in them."""
