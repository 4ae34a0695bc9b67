site_name: sentlab
site_dir: build/site
strict: true
# The pages then also open straight from the disk.
use_directory_urls: false
hooks: [manual/site.py]
theme:
  name: material
  # Web fonts would be fetched from another site.
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: black}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: black}
extra_css: [site.css]
markdown_extensions: [attr_list, pymdownx.highlight, pymdownx.superfences, {toc: {permalink: true, toc_depth: 3}}]
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
nav:
  - README.md
  - glossary.md
  - Tutorials: [tutorials/ship-a-classifier.md, tutorials/test-an-idea.md, tutorials/sequences.md]
  - Your data: [guide/own-data.md, guide/splits.md, guide/fit.md, guide/few-labels.md, guide/suggest.md, guide/numbers.md, guide/tasks.md, guide/writing.md, guide/python.md]
  - Shipping: [guide/saved-models.md, guide/out-of-scope.md, guide/serving.md, guide/privacy.md]
  - Studies:
      - guide/grids.md
      - guide/models.md
      - guide/own-task.md
      - guide/statistics.md
      - guide/report.md
      - guide/data.md
      - guide/vectors.md
      - guide/trees.md
      - guide/workspace.md
      - guide/clusters.md
  - Results:
      - results/README.md
      - results/choosing.md
      - results/one-label.md
      - results/few-labels.md
      - results/several-labels.md
      - results/numbers.md
      - results/tags.md
      - results/language-models.md
      - results/sequence-to-sequence.md
      - results/memory.md
      - results/papers.md
      - results/causes.md
      - results/speed.md
  - Reference: [reference/commands.md, reference/python.md, reference/plugins.md, reference/settings.md]
  - architecture.md
  - changelog.md
