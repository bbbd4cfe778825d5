"""What the columns of a prediction file mean."""
