"""The experiments of Halavati et al. (2005). docs/fuzzy.md gives the results."""
