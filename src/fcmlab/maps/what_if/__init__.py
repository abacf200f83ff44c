"""What-ifs and levers, and how sure they are."""
