description: The models that Kim compared against, where his table has a figure for them, and the variant he proposed.
corpora: [mr, sst1, sst2, trec, mpqa]
vectors: [word2vec-44k]
seeds: 3
arms:
  # The paper has other sizes on each corpus. The other settings were chosen on dev.
  - model: dcnn
    corpora: [sst1]
    settings: {widths: [10, 7], maps: [6, 12], k: 5, word_sd: 0.01, word_l2: 0.0001, rate: 0.1, word_rate: 0.1}
  - model: dcnn
    corpora: [sst2]
    settings: {word_sd: 0.01, word_l2: 0.0001, rate: 0.1, word_rate: 0.1}
  - model: dcnn
    corpora: [trec]
    settings: {widths: [8], maps: [5], dim: 32, word_sd: 0.01, word_l2: 0.001, restart: 5, patience: 6}
  - {model: max-tdnn, corpora: [sst1]}
  - {model: paragraph-vec, corpora: [sst1, sst2], settings: {classifier_rows: 15000, classifier_reads: inferred}}
  - {model: rae, corpora: [mr, mpqa], settings: {vectors: pretrained}}
  - {model: cnn-partial, corpora: [sst2]}
