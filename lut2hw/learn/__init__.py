"""Learners, which produce a Model. Importing this package imports none of them."""
