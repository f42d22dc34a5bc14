"""The host: turns, the gate and the link's serving end."""
