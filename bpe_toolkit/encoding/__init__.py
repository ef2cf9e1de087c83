"""Words to ids, and ids back to text."""
