"""What theory says of a game and of a learning population."""
