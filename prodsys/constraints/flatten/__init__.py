"""Flattening: a program's constraints over its facts become a model of integer variables."""
