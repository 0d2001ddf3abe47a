"""What each command does: its options, its calls and its report."""
