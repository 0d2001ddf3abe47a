"""The language server. Requests are answered from an index of the text, and a worker process finds the faults."""
