"""Importers of outside formats. They only write input datasets, so the jobs know nothing of them."""
