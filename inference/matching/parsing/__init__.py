"""From text to an `Address`."""
