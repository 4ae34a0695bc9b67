stages:
  download:
    cmd: sentlab stage download
    params:
      - grids/${grid}.yaml: [corpora, vectors]
    outs:
      - data/raw/corpora/pinned
      - data/raw/vectors/pinned

  # One small stage for each entry of `files` in params.yaml; none by default.
  file:
    foreach: ${files}
    do:
      cmd: sentlab stage fingerprint "${item}" "data/raw/vectors/files/${item}.sha256"
      deps:
        - ${item}
      outs:
        - data/raw/vectors/files/${item}.sha256

  # Likewise for `plugins`. One may add a task and its reader, so `parse` depends on them too.
  plugin:
    foreach: ${plugins}
    do:
      cmd: sentlab stage fingerprint "${item}" "data/raw/corpora/plugins/${item}.sha256"
      deps:
        - ${item}
      outs:
        - data/raw/corpora/plugins/${item}.sha256

  # Likewise for `corpora`.
  corpus:
    foreach: ${corpora}
    do:
      cmd: sentlab stage fingerprint "${item.path}" "data/raw/corpora/own/${key}.sha256"
      deps:
        - ${item.path}
      outs:
        - data/raw/corpora/own/${key}.sha256

  parse:
    cmd: sentlab stage parse
    deps:
      - data/raw/corpora
    params:
      - corpora
      - grids/${grid}.yaml: [corpora]
    outs:
      - data/corpora

  embed:
    cmd: sentlab stage embed
    deps:
      - data/corpora
      - data/raw/vectors
    params:
      - grids/${grid}.yaml: [vectors]
    outs:
      - data/vectors

  # It has work only if a tree model needs trees that its corpus lacks.
  trees:
    cmd: sentlab stage trees
    deps:
      - data/corpora
    params:
      - grids/${grid}.yaml:
    outs:
      - data/trees

  train:
    cmd: sentlab stage train
    deps:
      - data/corpora
      - data/vectors
      - data/trees
      - data/raw # for the hashes of plugins and encoders
    params:
      - grids/${grid}.yaml:
    outs:
      - results/${grid}/trials

  evaluate:
    cmd: sentlab stage evaluate
    deps:
      - results/${grid}/trials
    outs:
      - results/${grid}/summary.json: {cache: false}
      - results/${grid}/table.md: {cache: false}
      - results/${grid}/table.csv: {cache: false}
      - results/${grid}/table.tex: {cache: false}
      - results/${grid}/report.html # quotes the corpus, so it is kept out of git
    metrics:
      - results/${grid}/metrics.json: {cache: false}
    plots:
      - results/${grid}/plots/accuracy.json: {cache: false, template: plots/intervals.json}
      - results/${grid}/plots/curves.json: {cache: false, template: plots/curves.json}
