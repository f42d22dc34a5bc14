"""Arguments and results, shown as what they are."""
