"""`fcmlab verify`: whether a folder of results is what its study and its data give."""
