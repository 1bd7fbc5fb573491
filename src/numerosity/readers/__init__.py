"""Turn other people's files into our tables. Nothing else reads, or guesses at, a user's table."""
