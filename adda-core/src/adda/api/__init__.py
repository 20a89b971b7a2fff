"""What plugins declare, and the interfaces that they are handed."""
