site_name: fcmlab
site_description: Learn fuzzy cognitive maps and compare the algorithms that learn them
use_directory_urls: false # so that the site opens from a folder
strict: true
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
exclude_docs: /site_hooks.py
hooks: [docs/site_hooks.py]
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            separate_signature: true
            merge_init_into_class: true
            inherited_members: true
            filters: public
nav:
  - Start:
      - index.md
      - tutorial.md
      - glossary.md
  - Your data and maps:
      - data.md
      - forecasting.md
      - edges.md
      - maps.md
      - map-files.md
      - experts.md
  - Studies:
      - study-file.md
      - problems.md
      - richer-maps.md
      - algorithms.md
      - own-learner.md
      - forecast-studies.md
      - adding-a-kind.md
      - results.md
      - reports.md
      - clusters.md
      - snakemake.md
      - auditing.md
      - archives.md
  - Evidence:
      - findings.md
      - departures.md
      - performance.md
      - limitations.md
  - Reference:
      - python.md
      - reference.md
      - architecture.md
