"""A model that runs in another server, which speaks OpenAI's protocol."""
