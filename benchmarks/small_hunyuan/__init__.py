"""A small model of Hunyuan's architecture that really translates, within one grammar of shop sentences."""
