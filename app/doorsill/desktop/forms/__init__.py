"""Forms drawn from schemas, and the parts that pages and dialogs share."""
