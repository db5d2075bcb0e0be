"""Add newly arrived rows to the stored ones. No stored value goes unless a new row replaces it.

`merging` is the way in. A time has one row of `readings`, or any number of `transactions`, which `matching` pairs with
the stored ones that they repeat or correct. Rows with no times are placed by their `overlap` with the stored ones.
"""
