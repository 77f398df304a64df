"""The pages: thin views that parse a request, call a service or a query, and render."""
