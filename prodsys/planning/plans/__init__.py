"""What is done with a plan: validation, files, deordering and improvement."""
