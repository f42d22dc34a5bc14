"""What Doorsill can say about itself."""
