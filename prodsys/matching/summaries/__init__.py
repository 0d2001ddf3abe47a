"""What is kept up to date so that a change costs what it affects: aggregates, quantifiers and ordered indexes.

Each is made only once doing without it has cost several times as much, and is dropped when it no longer pays. It
catches up from the tables' logs when next asked, and on any error it leaves the answer to the plan that it replaces.
"""
