"""Facts from CSV, TSV, JSON and YAML files."""
