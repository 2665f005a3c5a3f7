"""What the compiled kernels stand on: compilation, shared memory, random bits, arithmetic."""
