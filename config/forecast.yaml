# Do fuzzy cognitive maps forecast better than their rivals, and which part of a map helps?
# The seven series are those of Yang and Liu's Wavelet-HFCM, with the same training parts.
name: forecast
kind: forecast
datasets: [sunspots_yearly, sp500, milk, dow_jones, radio, co2, lake_erie, mackey_glass]
store_values: false # they are other people's data
horizons: [1, 6, 12]
algorithms: # the first is the reference of the Diebold-Mariano tests
  - forecaster
  - {name: gated_by_map, use: forecaster, use_map: true, gate: predicted}
  - {name: gated_by_concepts, use: forecaster, use_map: true, gate: present}
  - autoregression
  - defuzzified_map
  - wavelet_map
  - naive
  - seasonal_naive
  - ets
  - arima
  - theta
  - boosted_trees
seeds: 1

claims:
  - says: Forecaster is more accurate than ETS and ARIMA.
    source: &ours Ours
    measure: mase
    of: {algorithm: forecaster}
    against: {algorithm: [ets, arima]}
    below: 1
    caveat: &few Eight series are few, so only a difference on nearly all of them is significant.

  - says: Forecaster is more accurate than the high-order map on Haar levels.
    source: *ours
    measure: rmse
    of: {algorithm: forecaster}
    against: {algorithm: wavelet_map}
    below: 1
    caveat: *few

  - says: The high-order map on Haar levels is more accurate than an autoregression and ARIMA.
    source: What is usually claimed for such maps
    measure: rmse
    of: {algorithm: wavelet_map}
    against: {algorithm: [autoregression, arima]}
    below: 1
    caveat: The map is our own version, which fits its scale to the training part alone.

  - says: A map of fuzzy clusters alone is more accurate than the seasonal naive forecast.
    source: *ours
    measure: mase
    of: {algorithm: defuzzified_map}
    against: {algorithm: seasonal_naive}
    below: 1
    caveat: *few

  - says: Gating local models by concepts improves on the autoregression.
    source: &ablation Ours, as an ablation
    measure: rmse
    of: {algorithm: gated_by_concepts}
    against: {algorithm: autoregression}
    below: 1
    caveat: *few

  - says: The map's edges improve on the concepts alone.
    source: *ablation
    measure: rmse
    of: {algorithm: gated_by_map}
    against: {algorithm: gated_by_concepts}
    below: 1
    caveat: *few

  - says: With or without the map's edges, the error is the same to within 5%.
    source: *ablation
    measure: rmse
    of: {algorithm: gated_by_map}
    against: {algorithm: gated_by_concepts}
    within: 0.05
    caveat: *few

  - says: Forecaster's 90% interval holds 85% to 95% of the values.
    source: *ours
    measure: coverage
    where: {algorithm: forecaster}
    around: 0.9
    within: 0.05
    caveat: Test parts have as few as 29 values, and neighbouring forecasts overlap.
