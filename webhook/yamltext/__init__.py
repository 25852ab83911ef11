"""YAML and JSON text: values, positions and edits. Knows nothing of gangs."""
