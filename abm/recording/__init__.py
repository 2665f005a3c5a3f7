"""What is measured and kept while a run plays."""
