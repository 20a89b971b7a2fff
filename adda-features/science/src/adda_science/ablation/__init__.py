"""`adda ablate`: does a feature earn its cost?"""
