"""Random loop nests, which test that optimizing checks changes no store and no report."""
