"""What the readers of tables share.

`formats` turns a file into a `DataTable`, `roles` gives each column a meaning, and `build` matches
the rows.
"""
