"""Taking a disk or a broker out for good, on real clusters."""
