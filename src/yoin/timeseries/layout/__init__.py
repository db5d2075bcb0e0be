"""Which column is what.

`frames` takes whatever a caller passes, `wide` and `headings` undo a wide layout, and `columns` gives each its role.
"""
