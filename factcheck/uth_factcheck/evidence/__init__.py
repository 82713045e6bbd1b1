"""Finding, fetching and rating the pages that a check may cite."""
