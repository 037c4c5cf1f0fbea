"""Read-only tools for an AI assistant, over the Model Context Protocol. They are clients of the REST API."""
