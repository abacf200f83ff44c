"""Forecasting a series or table in its own units, with a linear baseline corrected by a map.

Start at `forecaster.py`, the public class. Fitting goes through `history` (which rows are used),
`holdout` (a test on the last rows), `choosing` (seasons, lags and concepts) and `training` (the
coefficients), and ends in a `fitted.Fitted`. `methods/` holds the rivals that a study compares.
"""
