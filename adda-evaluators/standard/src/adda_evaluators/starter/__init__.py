"""`adda init`, and the studies that it writes."""
