"""Derived relations as Datalog: semi-naive evaluation, and incremental maintenance."""
