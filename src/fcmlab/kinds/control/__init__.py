"""The `control` kind of study: adjusting an expert's map until it settles within target ranges."""
