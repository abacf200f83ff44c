"""The maps of several participants: combining and comparing them."""
