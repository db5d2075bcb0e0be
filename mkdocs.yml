site_name: yoin
site_description: Forecast time series from a file, and build recurrent networks that learn without backpropagation
use_directory_urls: false  # so that the site opens from its files, with no server

nav:
  - Start:
      - index.md
      - tutorial.md
      - choosing.md
      - glossary.md
      - platforms.md
  - Forecasting:
      - forecasting.md
      - calendar.md
      - sales.md
      - daily-job.md
      - evaluating.md
      - report.md
      - method.md
  - Networks:
      - reservoirs.md
      - reservoir-research.md
      - reservoirpy.md
      - microcontroller.md
      - force.md
      - hopfield.md
      - generec.md
      - two-phase.md
  - Commands and files:
      - commands.md
      - files.md
      - model-files.md
  - Python API:
      - api/index.md
      - api/forecasting.md
      - api/reservoirs.md
      - api/force.md
      - api/hopfield.md
      - api/two-phase.md
      - api/pictures.md
      - api/data.md
      - api/saving.md
  - Benchmarks:
      - benchmarks/index.md
      - benchmarks/calls.md
      - benchmarks/forecasting.md
      - benchmarks/leaderboards.md
      - benchmarks/deciding.md
      - benchmarks/reading.md
      - benchmarks/reservoirs.md
      - benchmarks/force.md
      - benchmarks/hopfield.md
      - benchmarks/generec.md
  - Contributing:
      - architecture.md
      - extending.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # or each page would fetch them from the network
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
      toggle: {icon: material/weather-night, name: Switch to dark mode}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey
      toggle: {icon: material/weather-sunny, name: Switch to light mode}
  features: [content.code.copy, navigation.footer, navigation.tabs, navigation.tabs.sticky]
extra_css: [site/style.css]
extra:
  polyfills: [search/worker_source.js, site/search.js]  # the only scripts that load before the theme's

hooks: [docs/site/equations.py, docs/site/search.py]
exclude_docs: |
  site/*.py
  __pycache__/

markdown_extensions:
  - pymdownx.arithmatex:
      generic: true
      tex_inline_wrap: ["", ""]
      tex_block_wrap: ["", ""]
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search:
      separator: '[\s\-,:;!?=\[\]()"`/]+|\.(?!\d)'
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            extensions: [docs/site/parameters.py]
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_overloads: false
            show_root_heading: true
            show_source: false
