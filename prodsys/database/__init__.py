"""Facts, their indexes, their fields' types, and the loading of data files."""
