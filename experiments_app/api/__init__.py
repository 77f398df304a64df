"""The REST API: a thin door onto the services and queries."""
