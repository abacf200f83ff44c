"""Reading and validating the YAML file that describes a study."""
