"""A small prover for conditions. It is sound and not complete: what it cannot show, it does not claim."""
