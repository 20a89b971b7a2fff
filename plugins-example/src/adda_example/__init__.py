"""An example of an adda plugin."""
