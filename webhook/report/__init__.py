"""Results, and the ways to print them."""
