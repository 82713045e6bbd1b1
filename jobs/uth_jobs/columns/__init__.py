"""Small column expressions that the readers and the transforms share."""
