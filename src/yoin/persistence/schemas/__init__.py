"""The layout of format 3: a module for each family, whose `MODELS` lists what a file holds of each public class.

The keys here are the file's own names. When an attribute is renamed, its key stays, and `At` gives the new attribute.
"""
