"""Model files.

`files` saves and loads. A model is turned into a plain tree by its entry in `schemas`, which is built from the parts
in `schema`, and `archive` writes that tree. `format_1` and `format_2` migrate the trees of older files.
"""
