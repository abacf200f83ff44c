# The study as it was run, with every default spelled out.
name: forecast
kind: forecast
datasets:
- {name: sunspots_yearly}
- {name: sp500}
- {name: milk}
- {name: dow_jones}
- {name: radio}
- {name: co2}
- {name: lake_erie}
- {name: mackey_glass}
horizons: [1, 6, 12]
coverage: 0.9
store_values: false
description: ''
algorithms:
- {name: forecaster, use: forecaster, map_size: null, gate: predicted, use_map: null, algorithm: 
    null}
- {name: gated_by_map, use: forecaster, map_size: null, gate: predicted, use_map: true, algorithm: 
    null}
- {name: gated_by_concepts, use: forecaster, map_size: null, gate: present, use_map: true, algorithm: 
    null}
- {name: autoregression, use: autoregression}
- {name: defuzzified_map, use: defuzzified_map, map_size: 12, dimensionality: 2, algorithm: null}
- {name: wavelet_map, use: wavelet_map, map_size: null, order: null, algorithm: null}
- {name: naive, use: naive}
- {name: seasonal_naive, use: seasonal_naive}
- {name: ets, use: ets}
- {name: arima, use: arima}
- {name: theta, use: theta}
- {name: boosted_trees, use: boosted_trees, lags: null, trees: 100, learning_rate: 0.1}
seeds: [0]
evaluations: 20000
claims:
- says: Forecaster is more accurate than ETS and ARIMA.
  source: Ours
  caveat: Eight series are few, so only a difference on nearly all of them is significant.
  measure: mase
  of:
    algorithm: [forecaster]
  against:
    algorithm: [ets, arima]
  below: 1.0
- says: Forecaster is more accurate than the high-order map on Haar levels.
  source: Ours
  caveat: Eight series are few, so only a difference on nearly all of them is significant.
  measure: rmse
  of:
    algorithm: [forecaster]
  against:
    algorithm: [wavelet_map]
  below: 1.0
- says: The high-order map on Haar levels is more accurate than an autoregression and ARIMA.
  source: What is usually claimed for such maps
  caveat: The map is our own version, which fits its scale to the training part alone.
  measure: rmse
  of:
    algorithm: [wavelet_map]
  against:
    algorithm: [autoregression, arima]
  below: 1.0
- says: A map of fuzzy clusters alone is more accurate than the seasonal naive forecast.
  source: Ours
  caveat: Eight series are few, so only a difference on nearly all of them is significant.
  measure: mase
  of:
    algorithm: [defuzzified_map]
  against:
    algorithm: [seasonal_naive]
  below: 1.0
- says: Gating local models by concepts improves on the autoregression.
  source: Ours, as an ablation
  caveat: Eight series are few, so only a difference on nearly all of them is significant.
  measure: rmse
  of:
    algorithm: [gated_by_concepts]
  against:
    algorithm: [autoregression]
  below: 1.0
- says: The map's edges improve on the concepts alone.
  source: Ours, as an ablation
  caveat: Eight series are few, so only a difference on nearly all of them is significant.
  measure: rmse
  of:
    algorithm: [gated_by_map]
  against:
    algorithm: [gated_by_concepts]
  below: 1.0
- says: With or without the map's edges, the error is the same to within 5%.
  source: Ours, as an ablation
  caveat: Eight series are few, so only a difference on nearly all of them is significant.
  measure: rmse
  of:
    algorithm: [gated_by_map]
  against:
    algorithm: [gated_by_concepts]
  within: 0.05
- says: Forecaster's 90% interval holds 85% to 95% of the values.
  source: Ours
  caveat: Test parts have as few as 29 values, and neighbouring forecasts overlap.
  measure: coverage
  where:
    algorithm: [forecaster]
  within: 0.05
  around: 0.9
