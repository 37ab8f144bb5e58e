"""The rules for what stands: for a page, for a writer's name and for a hand.

Results are only ever added. A person's word outranks the machine's, and a later word outranks an earlier one. The
functions here are pure; `catalogue.standing` feeds them, and everything that users see is read through them.
"""
