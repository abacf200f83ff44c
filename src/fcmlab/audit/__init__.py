"""Checking a finished study (`fcmlab verify`), and packing it into one file (`fcmlab archive`)."""
