# For --sdm conda. fcmlab.post-deploy.sh then installs the checkout, with the locked versions.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - uv
