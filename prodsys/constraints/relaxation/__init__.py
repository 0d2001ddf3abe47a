"""The linear relaxation of a model, which proves by counting what no search could."""
