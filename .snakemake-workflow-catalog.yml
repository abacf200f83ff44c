usage:
  mandatory-flags:
    desc: >-
      The Snakefile imports fcmlab to validate the study, so install it beside Snakemake first, with
      `pip install .` in a clone.
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
