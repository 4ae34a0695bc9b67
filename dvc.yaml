stages:
  download:
    cmd: python -m sentlab.stages.download
    deps:
      - stages/download.py
      - pipeline/catalog/recipes.py
      - pipeline/catalog/other_forms.py
      - pipeline/catalog/sequences.py
      - pipeline/catalog/shorthand.py
      - pipeline/catalog/download.py
      - pipeline/vectors/sources.py
    params:
      - grids/${grid}.yaml: [corpora, vectors]
    outs:
      - data/raw/corpora/pinned
      - data/raw/vectors/pinned

  # One small stage for each entry of `files` in params.yaml; none by default.
  file:
    foreach: ${files}
    do:
      cmd: python -m sentlab.stages.fingerprint "${item}" "data/raw/vectors/files/${item}.sha256"
      deps:
        - ${item}
      outs:
        - data/raw/vectors/files/${item}.sha256

  # Likewise for `plugins`.
  plugin:
    foreach: ${plugins}
    do:
      cmd: python -m sentlab.stages.fingerprint "${item}" "data/raw/plugins/${item}.sha256"
      deps:
        - ${item}
      outs:
        - data/raw/plugins/${item}.sha256

  # Likewise for `corpora`.
  corpus:
    foreach: ${corpora}
    do:
      cmd: python -m sentlab.stages.fingerprint "${item.path}" "data/raw/corpora/own/${key}.sha256"
      deps:
        - ${item.path}
      outs:
        - data/raw/corpora/own/${key}.sha256

  parse:
    cmd: python -m sentlab.stages.parse
    deps:
      - data/raw/corpora
      - stages/parse.py
      - pipeline/corpora
      - pipeline/forms
      - pipeline/metrics
      - pipeline/portable/inputs.py
      - pipeline/portable/pooling.py
      - pipeline/portable/tasks.py
      - pipeline/portable/text
      - pipeline/randomness.py
    params:
      - corpora
      - grids/${grid}.yaml: [corpora]
    outs:
      - data/corpora

  embed:
    cmd: python -m sentlab.stages.embed
    deps:
      - data/corpora
      - data/raw/vectors
      - stages/embed.py
      - pipeline/portable/text/tokens.py
      - pipeline/vectors
    params:
      - grids/${grid}.yaml: [vectors]
    outs:
      - data/vectors

  # It has work only if a tree model needs trees that its corpus lacks.
  trees:
    cmd: python -m sentlab.stages.trees
    deps:
      - data/corpora
      - stages/trees.py
      - pipeline/parsing
      - pipeline/studies/preparing/parsers.py
    params:
      - grids/${grid}.yaml:
    outs:
      - data/trees

  train:
    cmd: python -m sentlab.stages.train
    deps:
      - data/corpora
      - data/vectors
      - data/trees
      - data/raw # for the hashes of plugins and encoders
      - stages/train.py
      - pipeline/randomness.py
      - pipeline/borrowing.py
      - pipeline/corpora/splits.py
      - pipeline/corpora/constructions.py
      - pipeline/corpora/overlap.py
      - pipeline/features
      - pipeline/forms
      - pipeline/metrics
      - pipeline/models
      - pipeline/portable/pooling.py
      - pipeline/portable/text
      - pipeline/training
      - pipeline/studies
      - pipeline/runners
      # These decide how many seeds are added automatically.
      - pipeline/analysis/arms.py
      - pipeline/analysis/attribution.py
      - pipeline/analysis/choosing
      - pipeline/analysis/comparison.py
      - pipeline/analysis/intervals.py
      - pipeline/analysis/seeds.py
    params:
      - grids/${grid}.yaml:
    outs:
      - results/${grid}/trials

  evaluate:
    cmd: python -m sentlab.stages.evaluate
    deps:
      - results/${grid}/trials
      - stages/evaluate.py
      - pipeline/forms
      - pipeline/metrics
      - pipeline/portable/pooling.py
      - pipeline/portable/text/spans.py
      - pipeline/training/scores.py
      - pipeline/studies/stored/results.py
      - pipeline/studies/study.py
      - pipeline/analysis
      - pipeline/report
    outs:
      - results/${grid}/summary.json: {cache: false}
      - results/${grid}/table.md: {cache: false}
      - results/${grid}/table.csv: {cache: false}
      - results/${grid}/table.tex: {cache: false}
      - results/${grid}/report.html # quotes the corpus, so it is kept out of git
    metrics:
      - results/${grid}/metrics.json: {cache: false}
    plots:
      - results/${grid}/plots/accuracy.json: {cache: false, template: stages/template/plots/intervals.json}
      - results/${grid}/plots/curves.json: {cache: false, template: stages/template/plots/curves.json}
