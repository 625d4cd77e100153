"""One identity across several cameras."""
