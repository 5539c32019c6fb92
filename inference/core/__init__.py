"""Settings, errors, languages and the model catalogue."""
