"""Other recognisers, set up as well as we can, behind the `Engine` protocol."""
