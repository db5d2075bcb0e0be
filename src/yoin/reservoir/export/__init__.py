"""A fitted regressor as a C header.

`rounded` brings its numbers to single precision, after any `quantising` to 16 bits, and runs them as the header will.
`check` compares that run with the model's own. `header` then fills in the template `header.jinja`, with the pieces of C
that `syntax` writes.
"""
