"""The pages that show why a verdict came out as it did."""
