"""`init`, `update` and `uninstall`.

`installer` does the work of the first two, and of Copier's task, for a project or for the user. It
has `template` render the files, `our_files` write them without losing an edit, and `user_files`
put our `entries` into files that belong to the user.
"""
