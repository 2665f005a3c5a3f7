"""What kernels keep for a group of agents while it plays."""
