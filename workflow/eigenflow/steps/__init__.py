"""One module per rule. Each has `run(settings, store)`, which reads, calls and writes."""
